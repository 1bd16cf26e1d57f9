// Package render lays a result out as text, tables, XML, a web page and plots.
//
// Package reporters offers the finished formats to users, documents them, and holds the tests and golden files of both packages.
// The rest is for kspec's own consoles, and may change.
package render
