package module

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// Attempt is one place that was searched.
type Attempt struct {
	Path     string
	Outcome  string // For people: "used", or why not.
	Refused  bool   // It holds another build's file.
	ForDebug bool   // That is a debug file.
	Kind     AttemptKind
	Flaw     string // What is wrong with a file that may be the right one, but is cut, damaged or unreadable.
}

// AttemptKind is what came of an attempt.
type AttemptKind uint8

// The kinds of attempt.
const (
	Unusable AttemptKind = iota // What is there will not do, or cannot be had.
	Absent
	Taken
)

// Used reports whether the file there is the one that was taken.
func (a Attempt) Used() bool { return a.Kind == Taken }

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
		attempt := Attempt{Path: place.String()}
		switch {
		case fits && !unverified && damage == nil:
			s.log(Attempt{Path: place.String(), Kind: Taken, Outcome: "used"})
			return found{file: file, path: path, verified: true}
		case fits && taken.file == nil:
			taken = found{file: file, path: path, verified: !unverified}
			attempt.Kind, attempt.Outcome = Taken, fmt.Sprint("used, though ", cmp.Or(damage, err))
			if damage != nil {
				attempt.Flaw = damage.Error()
			}
		case damage != nil && (!refused || file.BuildID() == ""):
			attempt.Outcome, attempt.Flaw = damage.Error(), damage.Error()
		case errors.Is(err, objfile.ErrCut):
			attempt.Outcome, attempt.Flaw = err.Error(), err.Error()
		default:
			attempt.Outcome, attempt.Refused, attempt.ForDebug = err.Error(), refused && !place.Named, refused && !file.HasCode()
		}
		s.log(attempt)
	}
	return taken
}

func unopened(place locate.Place, err error) Attempt {
	if locate.IsAbsent(err) {
		return Attempt{Path: place.String(), Kind: Absent, Outcome: "no such file"}
	}
	cause, ofPath := errors.AsType[*fs.PathError](err)
	if ofPath {
		err = cause.Err
	}
	// A folder that cannot be searched may hold nothing, and the user's files may be sources.
	info, _ := os.Stat(place.Resolve())
	attempt := Attempt{Path: place.String(), Outcome: err.Error()}
	if info != nil && info.Mode().IsRegular() && !place.Cached && (!place.Named || !errors.Is(err, objfile.ErrNotELF)) {
		attempt.Flaw = attempt.Outcome
	}
	return attempt
}

func (s *searcher) flawed() []Attempt {
	return slices.DeleteFunc(s.searched(), func(a Attempt) bool { return a.Flaw == "" })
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
