// Package remote fetches snapshots from `cairn serve` on another machine, through the system's ssh.
//
// The far end greets, reads one Request, and answers with messages, each a line of JSON. For each snapshot it makes an Offer,
// learns which files this side has already, and sends a pack of the rest. Nothing that the user typed but the host is on a command line.
package remote

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/capture/pack"
)

// greeting ends with the protocol's version, which rises with any change that the other end would misread.
const greeting, version = "cairn-serve ", "1"

const maxMessage = 256 << 20

// Request is what this side wants. Paths are bytes, as JSON would spoil one that is not UTF-8.
type Request struct {
	List    bool // Only the list of processes.
	Measure bool // Only the size of a full snapshot.
	PIDs    []int
	Tree    bool
	Family  bool // A process that cannot be read is a problem, and stops nothing.
	Full    bool

	Core, Executable, Sysroot []byte
	JITMaps                   [][]byte
}

// Offer is a snapshot that the far end has taken.
type Offer struct {
	Files   []pack.File
	Live    bool
	Partial bool
	Pause   time.Duration
	Parent  int
}

// Progress is how far some work has come.
type Progress struct {
	Task        string
	Done, Total int64
	Finished    bool
}

// message is one line, in either direction. Only one of its fields is set.
type message struct {
	Request  *Request  `json:",omitempty"`
	Offer    *Offer    `json:",omitempty"`
	Have     *[]int    `json:",omitempty"` // The files of the offer that need not be sent.
	Data     int64     `json:",omitempty"` // So many bytes of a pack follow.
	End      bool      `json:",omitempty"` // Of a pack.
	Progress *Progress `json:",omitempty"`
	Result   *Result   `json:",omitempty"`
}

// Result ends the conversation.
type Result struct {
	Error     string
	Problems  []string
	Processes []live.Process
	Size      uint64
}

// link is one end of the conversation.
type link struct {
	in      *bufio.Reader
	sending sync.Mutex
	out     io.Writer
}

func (l *link) send(m message, data []byte) error {
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	l.sending.Lock()
	defer l.sending.Unlock()
	_, err = l.out.Write(append(line, '\n'))
	if err == nil && len(data) > 0 {
		_, err = l.out.Write(data)
	}
	return err
}

// errEnded reports that the other end has gone.
var errEnded = errors.New("the connection was lost")

func (l *link) line(limit int) (line []byte, err error) {
	for {
		part, err := l.in.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > limit:
			return nil, errors.New("the other end sent a line that is too long")
		case err == nil:
			return line, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, errEnded
		}
	}
}

func (l *link) receive() (m message, err error) {
	line, err := l.line(maxMessage)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(line, &m); err != nil {
		return m, fmt.Errorf("the other end sent what is no message of Cairn's: %w", err)
	}
	return m, nil
}
