package remote

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"cairn/engine/internal/capture/pack"
)

// Server is the far end.
type Server struct {
	link
	told atomic.Int64 // When progress last was, in nanoseconds.
}

// Accept greets the other end, and reads its request.
func Accept(in io.Reader, out io.Writer) (*Server, *Request, error) {
	s := &Server{link: link{in: bufio.NewReader(in), out: out}}
	if _, err := io.WriteString(out, "\n"+greeting+version+"\n"); err != nil {
		return nil, nil, err
	}
	m, err := s.receive()
	if err == nil && m.Request == nil {
		err = errors.New("no request came")
	}
	return s, m.Request, err
}

// Report tells of progress, a few times a second. A lost connection shows at the next message that matters.
func (s *Server) Report(p Progress) {
	const interval = 100 * time.Millisecond
	if now := time.Now().UnixNano(); p.Finished || now-s.told.Load() >= int64(interval) {
		s.told.Store(now)
		_ = s.send(message{Progress: &p}, nil)
	}
}

// Send makes an offer, and has write write a pack of those of its files that the other end lacks.
func (s *Server) Send(offer Offer, write func(to io.Writer, files []pack.File) error) error {
	if err := s.send(message{Offer: &offer}, nil); err != nil {
		return err
	}
	m, err := s.receive()
	if err != nil {
		return err
	}
	if m.Have == nil {
		return errors.New("the offer was not answered")
	}
	var lacking []pack.File
	for i, file := range offer.Files {
		if _, has := slices.BinarySearch(*m.Have, i); !has {
			lacking = append(lacking, file)
		}
	}
	if err := write(dataWriter{&s.link}, lacking); err != nil {
		return err
	}
	return s.send(message{End: true}, nil)
}

// Finish ends the conversation.
func (s *Server) Finish(result Result) error { return s.send(message{Result: &result}, nil) }

type dataWriter struct{ *link }

func (w dataWriter) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if err := w.send(message{Data: int64(len(data))}, data); err != nil {
		return 0, err
	}
	return len(data), nil
}
