package live

import (
	"cmp"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/base/lazy"
)

// Process is a running process.
type Process struct {
	PID                     int
	Name, CommandLine, User string
	Threads                 int
	Obstacle                string // Why it cannot be attached and what to do, or "".
}

// Processes lists the processes that run a program, by ID.
func Processes() (list []Process) {
	me, users := self(), new(lazy.Map[int, string])
	for _, t := range numberedIn("/proc") {
		s := describe(t)
		if s.kernel || s.ended {
			continue
		}
		user := users.Get(s.user, func() string { return userName(s.user) })
		list = append(list, Process{int(t), s.name, strings.Join(s.living.words("cmdline"), " "), user, s.threads, me.obstacle(s)})
	}
	slices.SortFunc(list, func(a, b Process) int { return a.PID - b.PID })
	return list
}

func userName(id int) string {
	if found, err := user.LookupId(strconv.Itoa(id)); err == nil {
		return found.Username
	}
	return strconv.Itoa(id)
}

// OwnPID gives a process's ID as it knows it, which in a container is not the one that we see.
func OwnPID(pid int) int { return cmp.Or(task(pid).innerID(), pid) }
