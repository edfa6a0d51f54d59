package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// Blocker is the part of a stack.Runtime whose locks can be part of a deadlock, with each other or with native ones.
type Blocker interface {
	// Blocked gives the thread without whose act t cannot go on, or nil. what is such as "for the GIL, held by thread 7".
	Blocked(t *stack.Thread) (by *stack.Thread, what string)
}

// TaskBlocker is a Blocker whose tasks take its locks too. Blocked is then asked of them, and may give one.
type TaskBlocker interface {
	// BlockedTasks lists those that wait for a lock.
	BlockedTasks() []*stack.Thread
}

// Guesser is a Blocker whose locks record no owner, so that it can only infer their holders.
type Guesser interface {
	// GuessesHolder reports whether that is so of the lock for which t waits.
	GuessesHolder(t *stack.Thread) bool
}

func (c *Case) isGuessed(w wait) bool {
	for guesser := range stack.Having[Guesser](c.Target) {
		if guesser.GuessesHolder(w.Thread) {
			return true
		}
	}
	return w.holder.isGuess
}

func (c *Case) blocked(t *stack.Thread) (by *stack.Thread, what string) {
	for blocker := range stack.Having[Blocker](c.Target) {
		if by, what := blocker.Blocked(t); by != nil {
			return by, what
		}
	}
	return nil, ""
}

// waitGraph is who waits for whom without a time limit, as far as memory suggests. Making it reads few stacks.
type waitGraph struct {
	*Case
	threads []*stack.Thread
	sleeps  map[*stack.Thread]wait
	awaited map[*stack.Thread]*stack.Thread
	queues  [][]wait // The sleeps on each futex that may be a lock.
}

// hangs finds the waits that can never end.
func (c *Case) hangs() []Finding {
	s := &waitGraph{Case: c, threads: c.Threads, sleeps: map[*stack.Thread]wait{}, awaited: map[*stack.Thread]*stack.Thread{}}
	for blocker := range stack.Having[TaskBlocker](c.Target) {
		s.threads = slices.Concat(s.threads, blocker.BlockedTasks())
	}
	queueOf := map[arch.Addr]int{}
	blockers := stack.Gather(c.Target, s.threads, func(t *stack.Thread) *stack.Thread {
		by, _ := c.blocked(t)
		return by
	})
	for i, t := range s.threads {
		if blockers[i] != nil {
			s.awaited[t] = blockers[i]
			continue
		}
		w, asleep := c.sleepOf(t)
		if !asleep || w.futex.Timed {
			continue
		}
		w.Wait = c.libc().Suspect(w.futex, c.threadTable())
		s.sleeps[t] = w
		if w.Owner == 0 && !c.mayBeLock(w) {
			continue
		}
		if _, known := queueOf[w.futex.Word]; !known {
			queueOf[w.futex.Word], s.queues = len(s.queues), append(s.queues, nil)
		}
		s.queues[queueOf[w.futex.Word]] = append(s.queues[queueOf[w.futex.Word]], w)
	}
	for _, queue := range s.queues {
		s.findHolder(queue)
	}
	findings := slices.Concat(s.deadlocks(), s.abandoned(), c.fullPipe())
	if findings == nil {
		return s.allAsleep()
	}
	return findings
}

// mayBeLock reports whether a sleep has the form of that on a lock which records no owner.
func (c *Case) mayBeLock(w wait) bool {
	f := w.futex
	return glibc.MayBeInternal(f) || glibc.MayBeOnce(f) || c.mayBeGuard(f) || c.mayBeRustLock(w)
}

// findHolder notes whom those in a queue wait for. Where memory names no living thread, the first one's frames may.
func (s *waitGraph) findHolder(queue []wait) {
	var holder *stack.Thread
	if first := queue[0]; first.Owner != 0 && (first.Object == glibc.Join || !s.mayBeRustLock(first)) {
		holder = s.threadTable().byID()[first.Owner]
	}
	if holder == nil {
		holder = s.confirmed(queue[0]).holder.Thread
	}
	for _, w := range queue {
		s.awaited[w.Thread] = holder
	}
}

// deadlocks finds the cycles. It reads the stacks of those threads only.
func (s *waitGraph) deadlocks() (findings []Finding) {
	seen := map[*stack.Thread]bool{}
	for _, t := range s.threads {
		var path []*stack.Thread
		for ; s.awaited[t] != nil && !seen[t]; t = s.awaited[t] {
			path, seen[t] = append(path, t), true
		}
		if start := slices.Index(path, t); start >= 0 {
			if finding, proved := s.deadlock(path[start:]); proved {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// deadlock describes a cycle that memory suggests, if its threads' frames agree.
func (s *waitGraph) deadlock(cycle []*stack.Thread) (Finding, bool) {
	waits, locks, uses := make([]wait, len(cycle)), make([]string, len(cycle)), map[string]int{}
	for i, t := range cycle {
		w, native := s.sleeps[t]
		waits[i].Thread = t
		if !native {
			continue
		}
		waits[i] = s.confirmed(w)
		if waits[i].holder.Thread != s.awaited[t] {
			return Finding{}, false
		}
		locks[i] = s.lockName(waits[i])
		uses[locks[i]]++
	}
	finding := Finding{Kind: Deadlock, Threads: cycle}
	var steps []string
	for i, w := range waits {
		if uses[locks[i]] > 1 && w.Addr != 0 && !strings.Contains(locks[i], " at ") { // Each thread has its own variable of that name.
			locks[i] += " at " + w.Addr.String()
		}
		by, what := s.blocked(w.Thread)
		if by == nil {
			what = s.describe(w, locks[i])
		}
		step := fmt.Sprintf("%s %d waits %s", w.Noun(), w.ID, what)
		steps = append(steps, step)
		if w.Len() > 0 { // A runtime may know the wait of one whose frames are lost.
			own := OwnFrame(w.Thread, w.start)
			finding.Add(w.Thread, own, "%s, in %s", upperFirst(step), Where(w.Frame(own)))
		}
	}
	for _, w := range waits {
		if h := w.holder; h.proof != "" {
			finding.Add(h.Thread, h.frame, "Thread %d %s in %s", h.ID, h.proof, Where(h.Frame(h.frame)))
		}
	}
	const named = 4
	if more := len(steps) - named; more > 1 {
		steps = append(steps[:named], fmt.Sprintf("and so on through %d more", more))
	}
	finding.Claim = "Deadlock: " + strings.Join(steps, "; ")
	if slices.ContainsFunc(waits, s.isGuessed) {
		finding.Claim = "Probably a " + lowerFirst(finding.Claim)
	}
	finding.nameScript()
	return finding, true
}

// fullPipe finds a process that waits for the end of its child, while that is blocked on a pipe which only the process could serve.
func (c *Case) fullPipe() []Finding {
	if len(c.Threads) != 1 {
		return nil
	}
	t := c.Threads[0]
	call := c.callOf(t)
	if !slices.Contains(childCalls, call.Name) || returnsAtOnce(call) {
		return nil
	}
	children := c.awaited(awaitedChild(call))
	if len(children) != 1 {
		return nil
	}
	pipe := c.pipeFrom(children[0])
	if pipe == nil || slices.ContainsFunc(children[0].Sharers, func(id int) bool { return id != c.Process.PID }) {
		return nil
	}
	const claim = "Deadlock: thread %d waits for the end of its child, %v, which is blocked %s a pipe; only this process has the other end, as descriptor %d"
	finding, own := NewFinding(Deadlock, t, claim, t.ID, children[0], pipeVerb(children[0]), pipe.Number), OwnFrame(t, 0)
	finding.Add(t, own, "It waits in %s", Where(t.Frame(own)))
	finding.nameScript()
	return []Finding{finding}
}
