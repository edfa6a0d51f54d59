package module

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// Attempt is one place that was searched.
type Attempt struct {
	Path    string
	Outcome string // "used", or why not.
	Refused bool   // It holds another build's file.
}

const used = "used"

// Used reports whether the file there is the one that was taken.
func (a Attempt) Used() bool { return strings.HasPrefix(a.Outcome, used) }

// maxAttempts bounds the record of a module with thousands of split files.
const maxAttempts = 200

// mismatch is the error for a file of another build.
type mismatch string

func (m mismatch) Error() string { return string(m) }

// errUnverified is a check's answer for a file that nothing speaks against, and nothing for.
var errUnverified = errors.New("nothing shows whether it is the right file")

// searcher tries places, keeps the files that it takes, and remembers what it met.
type searcher struct {
	holdings
	logging  sync.Mutex
	attempts []Attempt
	files    []*objfile.File // Those that were taken.
}

// found is the result of a search.
type found struct {
	file     *objfile.File
	path     string
	verified bool
}

// find takes the first file that passes check, or else the first that check calls unverified.
func (s *searcher) find(places []locate.Place, check func(*objfile.File) error) (taken found) {
	defer func() {
		if taken.file != nil {
			s.logging.Lock()
			defer s.logging.Unlock()
			s.files = append(s.files, taken.file)
		}
	}()
	for _, place := range places {
		path := place.Resolve()
		file, release, err := holdFile(path)
		if err == nil {
			s.add(release)
			err = check(file)
		}
		switch unverified := errors.Is(err, errUnverified); {
		case err == nil || unverified && place.Own != "":
			s.log(Attempt{Path: place.String(), Outcome: used})
			return found{file, path, true}
		case unverified && taken.file == nil:
			taken, err = found{file, path, false}, fmt.Errorf("%s, though %w", used, err)
		}
		s.log(failure(place, err))
	}
	return taken
}

func failure(place locate.Place, err error) Attempt {
	if locate.IsAbsent(err) {
		return Attempt{Path: place.String(), Outcome: "no such file"}
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	_, refused := errors.AsType[mismatch](err)
	return Attempt{place.String(), err.Error(), refused && !place.Named}
}

func (s *searcher) log(attempt Attempt) {
	s.logging.Lock()
	defer s.logging.Unlock()
	if len(s.attempts) < maxAttempts && !slices.Contains(s.attempts, attempt) {
		s.attempts = append(s.attempts, attempt)
	}
}

func (s *searcher) searched() []Attempt {
	s.logging.Lock()
	defer s.logging.Unlock()
	return slices.Clone(s.attempts)
}

func (s *searcher) inUse() []*objfile.File {
	s.logging.Lock()
	defer s.logging.Unlock()
	return slices.Clone(s.files)
}
