package pretty

import (
	"math"
	"time"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

const (
	qtClock      = "15:04:05.000"
	julianEpoch  = 2440588 // The Julian day of 1970-01-01.
	millisPerDay = 24 * 60 * 60 * 1000
	// maxDays is about a million years. Qt allows more, but then the memory more likely holds no date.
	maxDays = 365 << 20
)

// signedAt reads the number with which an object begins.
func (r *reader) signedAt(v value.Value, size int) int64 {
	n, err := v.Part(0, dwarf.Basic("", dwarf.Integer, size, true)).Int()
	r.fail(err)
	return n
}

// qtCalendar gives a time whose year is Qt's, which has no year 0.
func qtCalendar(millis int64) time.Time {
	t := time.UnixMilli(millis).UTC()
	if t.Year() <= 0 {
		return t.AddDate(-1, 0, 0)
	}
	return t
}

func qtDate(r *reader, v value.Value) View {
	day := r.signedAt(v, 8)
	if day == math.MinInt64 {
		return phrase("invalid")
	}
	r.require(day > -maxDays && day < maxDays, "it claims the Julian day %#x", uint64(day))
	return phrase(qtCalendar((day - julianEpoch) * millisPerDay).Format(time.DateOnly))
}

func qtTime(r *reader, v value.Value) View {
	millis := r.signedAt(v, 4)
	if millis == -1 {
		return phrase("invalid")
	}
	r.require(millis >= 0 && millis < millisPerDay, "it claims %d ms since midnight", uint64(uint32(millis)))
	return phrase(time.UnixMilli(millis).UTC().Format(qtClock))
}

// qtDateTime reads the milliseconds of the wall clock above a byte of status,
// or else a pointer to {int references, status; int64 milliseconds; int offset from UTC}.
func qtDateTime(r *reader, v value.Value) View {
	const isShort, isValid, specShift = 1, 8, 4
	const local, utc = 0, 1
	word := r.signedAt(v, int(r.word))
	status, millis, offset := uint64(word&0xff), word>>8, uint64(0)
	if word&isShort == 0 {
		data := arch.Addr(r.wordAt(v, 0))
		r.requirePointer(data)
		references := r.uintAt(data, 0, 4)
		status, millis, offset = r.uintAt(data, 4, 4), int64(r.uintAt(data, 8, 8)), r.uintAt(data, 16, 4)
		r.require(references > 0 && references < 1<<24, "it claims %d references", references)
		r.require(status&isShort == 0 && status < 1<<16, "its status is %#x", status)
	}
	spec := status >> specShift & 3
	r.require(word&isShort == 0 || spec <= utc, "its status is %#x", status)
	r.require(millis/millisPerDay > -maxDays && millis/millisPerDay < maxDays, "it claims %#x ms", uint64(millis))
	text := qtCalendar(millis).Format(time.DateOnly + " " + qtClock)
	switch {
	case status&isValid == 0:
		return phrase("invalid")
	case spec == local:
		return phrase(text + " local time")
	case spec == utc:
		return phrase(text + " UTC")
	}
	return phrase(text + time.Unix(0, 0).In(time.FixedZone("", int(binread.SignExtend(offset, 32)))).Format(" -07:00"))
}
