package target

import (
	"fmt"
	"strconv"
	"strings"
)

// What says what a descriptor stands for, as in "a TCP socket from 10.0.0.2:41000 to 10.0.0.9:5432".
func (d *Descriptor) What() string {
	switch {
	case d.Kind == Changed:
		return "something that was opened or replaced during the snapshot"
	case d.Kind == Socket:
		return d.socket()
	case d.Kind == Pipe && !strings.HasPrefix(d.Name, "/"):
		return "a pipe"
	case strings.HasPrefix(d.Name, "/"):
		return "the " + string(d.Kind) + " " + d.Name
	case d.Kind != "" && strings.ContainsAny(string(d.Kind[:1]), "aeio"):
		return "an " + string(d.Kind)
	}
	return "a " + string(d.Kind)
}

func (d *Descriptor) socket() string {
	text := strings.Replace("a "+d.Protocol+" socket", "  ", " ", 1)
	switch {
	case d.State == Listening:
		return text + " that listens on " + d.Local
	case d.Local != "" && d.Remote != "":
		text += " from " + d.Local + " to " + d.Remote
	case d.Remote != "":
		text += " to " + d.Remote
	case d.Local != "":
		text += " at " + d.Local
	}
	if d.State != "" {
		text += ", " + d.State
	}
	return text
}

// Listening is the State of a socket that takes connections.
const Listening = "listening"

// otherEnd says who has the other end of a pipe or a socket of the process pid, as in "written by process 7 (cat)". It may be "".
func (s *Surroundings) otherEnd(d *Descriptor, pid int) string {
	verb := "whose other end is in "
	switch {
	case d.Kind == Pipe && d.Mode == "r":
		verb = "written by "
	case d.Kind == Pipe && d.Mode == "w":
		verb = "read by "
	}
	switch {
	case len(d.Peers) == 1 && d.Peers[0].PID == pid && d.Kind == Pipe && s.Unseen == 0:
		return verb + "this process alone"
	case len(d.Peers) > 0:
		return verb + List(d.Peers, d.MorePeers, pid)
	case d.Kind != Pipe:
		return ""
	}
	return verb + "no process that can be seen"
}

// List names a few processes for a sentence, and counts the rest with more. The one with the ID self is "this process".
func List(processes []Neighbour, more, self int) string {
	const named = 3
	var names []string
	for _, p := range processes[:min(named, len(processes))] {
		name := p.String()
		if p.PID == self {
			name = "this process"
		}
		names = append(names, name)
	}
	if rest := more + len(processes) - len(names); rest > 0 {
		names = append(names, strconv.Itoa(rest)+" more")
	}
	return And(names)
}

// And joins words as a sentence lists them.
func And(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// Remarks says all else that is known of a descriptor of the process pid.
func (s *Surroundings) Remarks(d *Descriptor, pid int) (remarks []string) {
	add := func(known bool, format string, args ...any) {
		if known {
			remarks = append(remarks, fmt.Sprintf(format, args...))
		}
	}
	other := s.otherEnd(d, pid)
	add(other != "", "%s", other)
	add(d.Unread > 0 && d.State == Listening, "connections not yet accepted: %d", d.Unread)
	add(d.Unread > 0 && d.State != Listening, "bytes unread: %d", d.Unread)
	add(d.Unsent > 0, "bytes that the peer has not taken: %d", d.Unsent)
	add(d.Kind == Epoll, "watching %s", Numbers(d.Watched))
	for _, lock := range d.Locks {
		add(true, "with %v", lock)
	}
	for _, lock := range d.BlockedBy {
		add(true, "waiting behind %s", lock.Held(pid))
	}
	return remarks
}

// Numbers lists a few descriptors, and counts more than a few.
func Numbers(descriptors []int) string {
	const named = 6
	switch count := len(descriptors); {
	case count == 0:
		return "no descriptor"
	case count == 1:
		return fmt.Sprint("descriptor ", descriptors[0])
	case count > named:
		return fmt.Sprint(count, " descriptors")
	}
	var numbers []string
	for _, number := range descriptors {
		numbers = append(numbers, strconv.Itoa(number))
	}
	return "descriptors " + And(numbers)
}

func (l FileLock) String() string {
	text := "an exclusive lock"
	if l.Shared {
		text = "a shared lock"
	}
	if l.Range != "" {
		text += " on bytes " + l.Range
	}
	return text
}

// Held gives a lock with its holders, as the process pid sees them.
func (l FileLock) Held(pid int) string {
	if len(l.Holders) == 0 {
		return l.String() + " whose holder cannot be seen"
	}
	return l.String() + " held by " + List(l.Holders, 0, pid)
}
