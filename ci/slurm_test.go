//go:build ci

package ci_test

import (
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
)

// slurmConfiguration is one node that listens only on loopback, and needs no cgroups.
const slurmConfiguration = `ClusterName=kspec
SlurmctldHost=%[1]s(127.0.0.1)
SlurmUser=%[2]s
SlurmdUser=%[2]s
SlurmctldPort=%[4]d
SlurmdPort=%[5]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=%[3]s/munge.socket
StateSaveLocation=%[3]s
SlurmdSpoolDir=%[3]s/spool
SlurmctldPidFile=%[3]s/slurmctld.pid
SlurmdPidFile=%[3]s/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=%[1]s NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=ALL Default=YES
`

func freePort() int {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// startSlurm runs a cluster of its own until the test ends.
func (p *pipeline) startSlurm() {
	folder := p.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	host, _, _ := strings.Cut(must(os.Hostname()), ".")
	// Slurm binds the address of the host's name.
	if addresses := must(net.LookupIP(must(os.Hostname()))); !addresses[0].IsLoopback() {
		p.Fatalf("the name %s must resolve to a loopback address, not %s", host, addresses[0])
	}
	write(p.T, in("slurm.conf"), fmt.Sprintf(slurmConfiguration, host, must(user.Current()).Username, folder, freePort(), freePort()))
	p.env = append(p.env, "SLURM_CONF="+in("slurm.conf"))

	p.expect(0, "mungekey --create --keyfile="+in("munge.key"))
	p.daemon("munged", "--foreground", "--force", "--key-file="+in("munge.key"), "--socket="+in("munge.socket"),
		"--pid-file="+in("munge.pid"), "--seed-file="+in("munge.seed"))
	eventually(p.T, "munge", exists(in("munge.socket")))
	p.daemon("slurmctld", "-D")
	p.daemon("slurmd", "-D")
	eventually(p.T, "the node", func() bool {
		state, _ := p.command("sinfo", "--noheader", "--format=%t").Output()
		return strings.TrimSpace(string(state)) == "idle"
	})
	p.Cleanup(func() { _ = p.command("scancel", "--partition=all").Run() })
}

func (p *pipeline) daemon(args ...string) {
	cmd := p.command(args...)
	log := must(os.Create(p.path(args[0] + ".log")))
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		if log.Close(); p.Failed() {
			p.Logf("%s:\n%s", args[0], must(os.ReadFile(log.Name())))
		}
	})
}

// holdTask makes task 3 wait to be killed, if the file "hold" exists.
const holdTask = `if [[ ${SLURM_ARRAY_TASK_ID:-} == 3 && -e $KSPEC_CI_OUT/hold ]]; then
	echo "${SLURM_ARRAY_JOB_ID}_3" >"$KSPEC_CI_OUT/job" && mv "$KSPEC_CI_OUT/job" "$KSPEC_CI_OUT/hold.job" && sleep 120
fi`

func TestSlurm(t *testing.T) {
	alone := newPipeline(t, "")
	alone.expect(0, "ci/kspec-ci run emu 1/1")
	alone.expect(0, "ci/kspec-ci merge 1 emu")
	whole := alone.results()
	if whole.Count(result.Pass) < 20 || whole.Name != "kspec + kspec bench + kspec check" {
		t.Fatalf("%q has %d passes", whole.Name, whole.Count(result.Pass))
	}

	p := newPipeline(t, holdTask)
	p.startSlurm()
	p.expect(0, "ci/slurm-submit 4 emu")
	p.expectResults(whole)

	write(t, p.path("hold"), "")
	var output strings.Builder
	submit := p.command("ci/slurm-submit", "4", "emu")
	submit.Stdout, submit.Stderr = &output, &output
	if err := submit.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "task 3", exists(p.path("hold.job")))
	p.expect(0, "scancel "+string(must(os.ReadFile(p.path("hold.job")))))
	_ = submit.Wait()
	missing := regexp.MustCompile(`shard (\S+) of kspec on emu is missing`).FindStringSubmatch(output.String())
	if submit.ProcessState.ExitCode() != 2 || missing == nil || missing[1] != "3/4" || p.results().Verdict() != result.Error {
		t.Fatalf("after a task was killed: %v\n%s", submit.ProcessState, &output)
	}

	p.expect(0, "rm "+p.path("hold"))
	p.expect(0, "sbatch --wait --array=3 --output="+p.path("rerun.log")+" ci/slurm.sbatch emu 4")
	p.expect(0, "ci/kspec-ci merge 4 emu")
	p.expectResults(whole)
}
