package ui

import (
	"bufio"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"cairn/app/target"
	"cairn/testdata/lab"
)

// privateBus starts a session bus for the test alone.
func privateBus(t *testing.T) string {
	config := filepath.Join(t.TempDir(), "bus.conf") // It names no services, so the bus starts none of the machine's.
	text := `<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--config-file", config, "--nofork", "--print-address")
	daemon.Cancel = func() error { return daemon.Process.Signal(os.Interrupt) }
	output, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatalf("%v (make test installs the tools)", err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	address, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(address)
}

// fakePortal stands in for the desktop's portal. It answers before its reply, which is the hardest order.
type fakePortal struct {
	bus     *dbus.Conn
	answers chan string
}

func (p fakePortal) OpenFile(_, _ string, _ map[string]dbus.Variant) (dbus.ObjectPath, *dbus.Error) {
	const request = portalPath + "/request/1"
	status, results := uint32(1), map[string]any{}
	if path := <-p.answers; path != "" {
		status, results["uris"] = 0, []string{(&url.URL{Scheme: "file", Path: path}).String()}
	}
	_ = p.bus.Emit(request, portalRequest+".Response", status, results)
	return request, nil
}

func TestTheDesktopsDialogIsUsedWhereThereIsOne(t *testing.T) {
	address := privateBus(t)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	u := newUser(t, target.Target{})
	u.model.Chooser = portal(u.portalName)
	u.press("Ctrl+O")
	u.seeIn(u.prompt.list, "../")
	u.press("Escape")

	bus, err := dbus.Connect(address)
	if err != nil {
		t.Fatal(err)
	}
	defer bus.Close()
	desktop := fakePortal{bus, make(chan string, 2)}
	if _, err := bus.RequestName(portalName, 0); err != nil || bus.Export(desktop, portalPath, portalChooser) != nil {
		t.Fatal("the portal cannot be offered:", err)
	}
	core := filepath.Join(t.TempDir(), "c++ core 100%")
	lab.Run(t, "/", "cp", lab.Crash(t, "small.c", "gcc -g -O2").Core, core)
	desktop.answers <- ""
	desktop.answers <- core
	u.press("Ctrl+O")
	if u.model.Prompt != nil {
		t.Error("a dialog that was cancelled is followed by another")
	}
	u.press("Ctrl+O")
	u.expect("the title", u.Title(), "small: SIGSEGV")
}
