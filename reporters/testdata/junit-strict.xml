<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="suite" tests="5" failures="1" errors="1" time="1.500">
 <testsuite name="suite on emu" tests="4" failures="1" errors="1" skipped="0" time="1.500">
  <properties>
   <property name="seed" value="7"></property>
   <property name="device" value="emu"></property>
   <property name="model" value="emulator"></property>
   <property name="arch" value="sm_90"></property>
  </properties>
  <testcase name="small on emu" classname="kspec.softmax_cu" time="0.000">
   <system-out>warning: weak-tolerance: zeros would pass&#xA;hello</system-out>
  </testcase>
  <testcase name="large on emu" classname="kspec.softmax_cu" time="1.500">
   <system-out>warning: weak-tolerance: zeros would pass</system-out>
  </testcase>
  <testcase name="racy on emu" classname="kspec.sum" time="0.000">
   <failure message="race: two threads write s[0]" type="race">race: two threads write s[0]&#xA;  sum.cu:3: s[0] += x[i] &lt; 1;&#xA;  threads 0 and 1&#xA;  replay: go test</failure>
  </testcase>
  <testcase name="slow on emu" classname="kspec.other" time="0.000">
   <error message="out of time" type="not-judged">out of time&#xA;after 1m&#xA;replay: go test</error>
  </testcase>
 </testsuite>
 <testsuite name="suite on cuda:0" tests="1" failures="0" errors="0" skipped="1" time="0.000">
  <properties>
   <property name="seed" value="7"></property>
   <property name="device" value="cuda:0"></property>
  </properties>
  <testcase name="slow on cuda:0" classname="kspec.other" time="0.000">
   <skipped message="needs NVRTC: run make toolkit"></skipped>
  </testcase>
 </testsuite>
</testsuites>
