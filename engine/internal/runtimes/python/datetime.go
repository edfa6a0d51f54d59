package python

import (
	"fmt"
	"strconv"
	"strings"
)

// moment describes the types of the datetime module.
func (s subject) moment() view {
	o := s.self
	var arguments []string
	add := func(numbers ...int) {
		for _, n := range numbers {
			arguments = append(arguments, strconv.Itoa(n))
		}
	}
	record := s.At(o.addr, "PyDateTime_DateTime")
	if o.kind() == kindTime {
		record = record.As("PyDateTime_Time")
	}
	at := record.Place("data")
	next := func(size uint64) (n int) { // The fields are packed, the most significant byte first.
		for _, b := range s.Bytes(at, size) {
			n = n<<8 | int(b)
		}
		at = at.Add(int64(size))
		return n
	}
	switch o.kind() {
	case kindTimeZone:
		return s.timeZone()
	case kindTimeDelta:
		for _, unit := range []string{"days", "seconds", "microseconds"} {
			if n := record.As("PyDateTime_Delta").Int(unit); n != 0 {
				arguments = append(arguments, fmt.Sprintf("%s=%d", unit, n))
			}
		}
		if arguments == nil {
			add(0)
		}
	case kindDate, kindDateTime:
		add(next(2), next(1), next(1))
	}
	if o.kind() == kindTime || o.kind() == kindDateTime {
		add(next(1), next(1))
		if second, microsecond := next(1), next(3); microsecond != 0 {
			add(second, microsecond)
		} else if second != 0 {
			add(second)
		}
		if record.Flag("fold") && o.kind() == kindDateTime {
			arguments = append(arguments, "fold=1")
		}
		if record.Flag("hastzinfo") && !s.holdsItself() {
			arguments = append(arguments, "tzinfo="+s.part(value{addr: record.Pointer("tzinfo")}))
		}
		if record.Flag("fold") && o.kind() == kindTime {
			arguments = append(arguments, "fold=1")
		}
	}
	return view{Text: o.class.name + "(" + strings.Join(arguments, ", ") + ")"}
}

func (s subject) timeZone() view {
	fields := s.words(s.At(s.self.addr, "wrapper").Place("wrapped"), 2) // Its offset, and any name.
	if s.Err != nil || s.expect(fields[0], kindTimeDelta).class == nil {
		return view{}
	}
	switch offset := s.line(value{addr: fields[0]}); {
	case fields[1] != 0:
		return view{Text: "datetime.timezone(" + offset + ", " + quoteString(s.name(fields[1])) + ")"}
	case offset == "datetime.timedelta(0)":
		return view{Text: "datetime.timezone.utc"}
	default:
		return view{Text: "datetime.timezone(" + offset + ")"}
	}
}
