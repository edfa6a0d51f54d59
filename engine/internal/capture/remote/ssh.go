package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
	"unicode"
)

// farCommand never varies, and reads the same in every shell. One that ssh starts for a command often lacks the user's own folders.
const farCommand = `sh -c 'PATH="$PATH:$HOME/.local/bin:$HOME/bin"; exec cairn serve'`

// checkHost refuses what ssh would take for an option, or pass to the shell of a ProxyCommand.
func checkHost(host string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_@:/[]%+", r)
	}
	if host == "" || host[0] == '-' || strings.Contains(host, "@-") || strings.ContainsFunc(host, odd) {
		return errors.New("that is no host's name; give HOST, USER@HOST or ssh://USER@HOST:PORT")
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(data []byte) (int, error) {
	const kept = 1000
	t.text = append(t.text, data...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(data), nil
}

// converse runs talk over an ssh to the host. An error says all that ssh and the far shell have said.
func converse(ctx context.Context, host string, talk func(*link) error) error {
	if err := checkHost(host); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	ssh := exec.CommandContext(running, "ssh", "-T", "-oRemoteCommand=none", "-oServerAliveInterval=15", "--", host, farCommand)
	var complaints tail
	ssh.Stderr, ssh.WaitDelay = &complaints, time.Second // A master that ssh leaves behind keeps the pipe open.
	requests, _ := ssh.StdinPipe()
	answers, _ := ssh.StdoutPipe()
	if err := ssh.Start(); err != nil {
		return fmt.Errorf("ssh cannot be run: %w", err)
	}
	defer context.AfterFunc(running, func() { answers.Close() })()
	l := &link{in: bufio.NewReaderSize(answers, 64<<10), out: requests}
	err := awaitGreeting(l)
	greeted := err == nil
	if greeted {
		err = talk(l)
	}
	requests.Close()
	if err != nil && !errors.Is(err, errEnded) {
		stop()
	}
	_ = ssh.Wait() // Its status is read below.
	if errors.Is(err, errEnded) {
		err = whyEnded(host, greeted, ssh.ProcessState.ExitCode(), strings.Join(strings.Fields(string(complaints.text)), " "))
	}
	return cmp.Or(ctx.Err(), err)
}

// awaitGreeting passes over whatever the far shell's start-up files print.
func awaitGreeting(l *link) error {
	const mostLines, longestLine = 10_000, 1 << 20
	for range mostLines {
		line, err := l.line(longestLine)
		if err != nil {
			return err
		}
		if spoken, found := bytes.CutPrefix(bytes.TrimSpace(line), []byte(greeting)); found && string(spoken) == version {
			return nil
		} else if found {
			return errors.New("the cairn there is of another release, which this one cannot talk to; use the same on both machines")
		}
	}
	return errors.New("its shell prints without end")
}

func whyEnded(host string, greeted bool, status int, said string) error {
	const cannotRun, notFound, sshFailed = 126, 127, 255
	if said != "" {
		said = " (" + said + ")"
	}
	install := "Put the static build there, which `make headless ARCH=amd64` or another ARCH makes: " +
		"ssh " + host + " 'mkdir -p .local/bin && cat > .local/bin/cairn && chmod +x .local/bin/cairn' < dist/cairn-headless-amd64"
	switch {
	case greeted:
		return fmt.Errorf("%w%s; nothing there was changed or left stopped", errEnded, said)
	case status == notFound:
		return fmt.Errorf("it has no cairn on its PATH, in ~/.local/bin or in ~/bin%s. %s", said, install)
	case status == sshFailed || status < 0:
		return fmt.Errorf("ssh failed%s", said)
	case status == cannotRun:
		return fmt.Errorf("the cairn there cannot be run%s. %s", said, install)
	}
	return fmt.Errorf("the cairn there did not answer, and may be an older one%s. %s", said, install)
}
