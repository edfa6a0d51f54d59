package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/core"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/locate"
)

// Client is this end.
type Client struct {
	Host     string
	Search   locate.Options // Where this machine's own copies of files may be.
	Progress func(Progress)
}

// Ask sends a request, and gives the snapshots that come of it. Its error names the host.
func (c Client) Ask(ctx context.Context, request Request) (processes []*target.Process, result Result, err error) {
	tasks := map[string]bool{}
	report := func(p Progress) {
		tasks[p.Task] = !p.Finished
		c.Progress(p)
	}
	connecting := Progress{Task: "Waiting for " + c.Host}
	report(connecting)
	err = converse(ctx, c.Host, func(l *link) error {
		talk := conversation{Client: c, link: l, report: report}
		if l.send(message{Request: &request}, nil) != nil {
			return errEnded
		}
		for {
			m, err := talk.next()
			if tasks[connecting.Task] {
				report(Progress{Task: connecting.Task, Finished: true})
			}
			if err != nil || m.Offer == nil {
				result = *cmp.Or(m.Result, &result)
				return err
			}
			process, err := talk.accept(ctx, m.Offer)
			if err != nil {
				return err
			}
			processes = append(processes, process)
		}
	})
	for task, unfinished := range tasks {
		if unfinished {
			c.Progress(Progress{Task: task, Finished: true})
		}
	}
	if err != nil {
		for _, process := range processes {
			_ = process.Release()
		}
		return nil, result, fmt.Errorf("%s: %w", printable.String(c.Host), err)
	}
	return processes, result, nil
}

// conversation is a Client that is connected. It reads as the pack that is on its way.
type conversation struct {
	Client
	*link
	report func(Progress)
	left   int64 // Of the data that was last announced.
	ended  error // Why the pack has no more.
}

// next gives the next message that is not progress.
func (c *conversation) next() (message, error) {
	for {
		m, err := c.receive()
		switch {
		case err != nil:
			return m, err
		case m.Result != nil && m.Result.Error != "":
			return m, errors.New(printable.String(m.Result.Error))
		case m.Progress == nil:
			return m, nil
		}
		m.Progress.Task = printable.String(m.Progress.Task + " on " + c.Host)
		c.report(*m.Progress)
	}
}

func (c *conversation) Read(into []byte) (int, error) {
	if c.left == 0 && c.ended == nil {
		var m message
		m, c.ended = c.next()
		switch {
		case m.Data > 0:
			c.left = m.Data
		case m.End:
			c.ended = io.EOF
		case c.ended == nil:
			c.ended = errors.New("the other end broke off a snapshot")
		}
	}
	if c.ended != nil {
		return 0, c.ended
	}
	n, err := c.in.Read(into[:min(int64(len(into)), c.left)])
	c.left -= int64(n)
	if err != nil {
		c.ended = errEnded
	}
	return n, c.ended
}

func (c *conversation) accept(ctx context.Context, offer *Offer) (*target.Process, error) {
	have, own := c.ownCopies(offer.Files)
	if c.send(message{Have: &have}, nil) != nil {
		return nil, errEnded
	}
	c.ended = nil
	process, err := core.Read(ctx, "its snapshot", c, func(int64) {})
	if err == nil {
		_, _ = io.Copy(io.Discard, c) // To its end, which c.ended then is.
		err = use(process, offer, own)
		if !errors.Is(c.ended, io.EOF) || err != nil {
			_ = process.Release()
		}
	}
	if c.ended != nil && !errors.Is(c.ended, io.EOF) {
		err = c.ended
	}
	if err != nil {
		return nil, err
	}
	process.Live, process.Pause, process.Parent = offer.Live, offer.Pause, offer.Parent
	process.Partial = offer.Partial && len(process.Problems) > 0
	return process, nil
}
