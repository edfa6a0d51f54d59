package triage

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"cairn/app/report"
	"cairn/engine"
)

// headSize is how much of a file tells reports from cores.
const headSize = 4096

const byteOrderMark = "\ufeff"

// reported is what triage needs of `report --json`.
type reported struct {
	Schema    int
	Signature string
	Target    *struct {
		Host, Path string
		PID        int
		Time       time.Time
	}
	Findings  []struct{ Summary string }
	Processes []reported
}

// beginsAsReports reports whether a head is JSON, or Cairn's remarks where a job's two streams were joined.
func beginsAsReports(head []byte) bool {
	head = bytes.TrimLeft(head, byteOrderMark+" \t\r\n")
	return bytes.HasPrefix(head, []byte("{")) || bytes.HasPrefix(head, []byte("cairn: "))
}

// HoldsReports reports whether a file, among others of all sorts, is the output of `report --json`.
func HoldsReports(path string) bool {
	head := engine.Head(path, headSize)
	has := func(key string) bool { return bytes.Contains(head, []byte(`"`+key+`"`)) }
	return beginsAsReports(head) && has("schema") && (has("target") || has("processes"))
}

// documents cuts a stream wherever a report begins, so that one which a dying job left unfinished spoils no other.
func documents(stream *bufio.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var text []byte
		for {
			line, err := stream.ReadBytes('\n')
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
			if at := bytes.Index(line, []byte(`{"schema":1,"target"`)); at == 0 || at > 0 && line[at-1] != ' ' && !json.Valid(line) {
				if !yield(append(text, line[:at]...), nil) {
					return
				}
				text, line = text[:0], line[at:]
			}
			if !bytes.HasPrefix(line, []byte("cairn: ")) {
				text = append(text, line...)
			}
			if err != nil {
				if errors.Is(err, io.EOF) {
					err = nil
				}
				yield(text, err)
				return
			}
		}
	}
}

// readReports reads any number of reports, one after another.
func readReports(name string, stream *bufio.Reader) (crashes []Crash, problems []error) {
	count := 0
	complain := func(err error) {
		problems = append(problems, fmt.Errorf("cannot read report %d of %s: %w", count, name, err))
	}
	for text, failure := range documents(stream) {
		for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
			count++
			var r reported
			if err := decoder.Decode(&r); err != nil {
				complain(fmt.Errorf("it is cut short or damaged: %w", err))
				break
			}
			found, err := r.crashes(name)
			if err != nil {
				complain(err)
			}
			crashes = append(crashes, found...)
		}
		if failure != nil {
			complain(failure)
		}
	}
	if count == 0 && problems == nil {
		problems = append(problems, fmt.Errorf("%s holds no reports", name))
	}
	return crashes, problems
}

func (r *reported) crashes(source string) (crashes []Crash, err error) {
	switch {
	case r.Schema > report.Schema:
		return nil, fmt.Errorf("its schema is %d, and this Cairn reads only %d", r.Schema, report.Schema)
	case r.Schema == 0 || r.Target == nil && r.Processes == nil:
		return nil, errors.New("it is JSON, but not that of `cairn report --json`")
	case r.Target != nil && r.Signature == "":
		return nil, errors.New("it has no signature, as an older Cairn wrote it; report its core again with this one")
	case r.Target != nil:
		crash := Crash{Source: source, Reported: true, PID: r.Target.PID, summary: report.NothingFound, signature: engine.Printable(r.Signature)}
		crash.Host, crash.Path, crash.Time = engine.Printable(r.Target.Host), r.Target.Path, report.Stamp(r.Target.Time)
		if len(r.Findings) > 0 {
			crash.summary = engine.Printable(r.Findings[0].Summary)
		}
		return []Crash{crash}, nil
	}
	for i := range r.Processes {
		found, failure := r.Processes[i].crashes(source)
		crashes, err = append(crashes, found...), errors.Join(err, failure)
	}
	return crashes, err
}
