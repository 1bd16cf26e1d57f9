//go:build browser && unix

package clients

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
)

const (
	root = "../../.."
	// patience is for a slow, busy machine. It measures nothing.
	patience = 5 * time.Minute
)

// The settings draw every cell, also off the screen, and ask nothing of the internet.
var settings = map[string]string{
	"notebook-extension/tracker":      `{"windowingMode": "none"}`,
	"apputils-extension/notification": `{"fetchNews": "false", "checkForUpdates": false}`,
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startLab serves a copy of the examples on loopback, and returns the address of one of them. JUPYTER_PATH must have the kernel.
func startLab(t *testing.T, notebook string) string {
	home := t.TempDir()
	must(t, os.CopyFS(filepath.Join(home, "examples"), os.DirFS(root+"/examples")))
	for name, text := range settings {
		path := filepath.Join(home, "lab", "user-settings", "@jupyterlab", name+".jupyterlab-settings")
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address, token := probe.Addr().(*net.TCPAddr), rand.Text()
	must(t, probe.Close())

	lab := exec.CommandContext(t.Context(), "jupyter-lab", "--allow-root", "--no-browser", "--expose-app-in-browser", "--log-level=WARN",
		"--ip=127.0.0.1", fmt.Sprint("--port=", address.Port), "--port-retries=0", "--IdentityProvider.token="+token,
		"--LabApp.extension_manager=readonly", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	lab.Dir, lab.Stdout, lab.Stderr = filepath.Join(home, "examples"), t.Output(), t.Output()
	lab.Env = append(os.Environ(), "JUPYTER_CONFIG_DIR="+home, "JUPYTER_DATA_DIR="+home, "JUPYTER_RUNTIME_DIR="+home)
	lab.Cancel, lab.WaitDelay = func() error { return lab.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	must(t, lab.Start())
	t.Cleanup(func() { _ = lab.Wait() }) // It ends by the signal.

	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			connection.Close()
			return fmt.Sprintf("http://%s/lab/tree/%s?token=%s", address, notebook, token)
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// openPage starts a Chromium that can reach only loopback.
func openPage(t *testing.T, url string) *rod.Page {
	path, found := launcher.LookPath()
	if !found {
		t.Fatal("this test needs Chromium or Chrome")
	}
	chromium := launcher.New().Bin(path).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1").Set("no-proxy-server").Set("disable-component-update")
	control, err := chromium.Launch()
	must(t, err)
	t.Cleanup(func() { chromium.Kill(); chromium.Cleanup() })
	browser := rod.New().ControlURL(control).NoDefaultDevice().WithPanic(func(cause any) { t.Fatal(cause) }).MustConnect()
	return browser.MustPage().MustSetViewport(1100, 1400, 1, false).MustNavigate(url)
}
