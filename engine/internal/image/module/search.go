package module

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// Attempt is one place that was searched.
type Attempt struct {
	Path     string
	Outcome  string // "used", or why not.
	Refused  bool   // It holds another build's file.
	ForDebug bool   // That is a debug file.

	flawed bool // It holds what may be the right file, but cut, damaged or unreadable.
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
	renamed  bool // It was not found by the name that the process had for it.
}

// find takes the first whole file that passes check, or else the first that is damaged or that check calls unverified.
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
		if err != nil {
			s.log(unopened(place, err))
			continue
		}
		s.add(release)
		err, damage := check(file), file.Damage()
		_, refused := errors.AsType[mismatch](err)
		unverified := errors.Is(err, errUnverified) && place.Own == ""
		fits := err == nil || errors.Is(err, errUnverified)
		attempt := Attempt{Path: place.String(), Outcome: used}
		switch {
		case fits && !unverified && damage == nil:
			s.log(attempt)
			return found{file: file, path: path, verified: true}
		case fits && taken.file == nil:
			taken = found{file: file, path: path, verified: !unverified}
			attempt.Outcome, attempt.flawed = fmt.Sprintf("%s, though %v", used, cmp.Or(damage, err)), damage != nil
		case damage != nil && (!refused || file.BuildID() == ""):
			attempt.Outcome, attempt.flawed = damage.Error(), true
		default:
			attempt.ForDebug = refused && !file.HasCode()
			attempt.Outcome, attempt.Refused, attempt.flawed = err.Error(), refused && !place.Named, errors.Is(err, objfile.ErrCut)
		}
		s.log(attempt)
	}
	return taken
}

func unopened(place locate.Place, err error) Attempt {
	if locate.IsAbsent(err) {
		return Attempt{Path: place.String(), Outcome: "no such file"}
	}
	cause, ofPath := errors.AsType[*fs.PathError](err)
	if ofPath {
		err = cause.Err
	}
	// A folder that cannot be searched may hold nothing, and the user's files may be sources.
	info, _ := os.Stat(place.Resolve())
	flawed := info != nil && info.Mode().IsRegular() && !place.Cached && (!place.Named || !errors.Is(err, objfile.ErrNotELF))
	return Attempt{Path: place.String(), Outcome: err.Error(), flawed: flawed}
}

func (s *searcher) flawed() []Attempt {
	return slices.DeleteFunc(s.searched(), func(a Attempt) bool { return !a.flawed })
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
