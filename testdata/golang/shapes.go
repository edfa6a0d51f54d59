//go:build ignore

// Panics with a value of each shape in its frame.
package main

import (
	"errors"
	"math"
	"strings"
	"time"
)

type (
	point struct{ X, Y int }
	line  struct{ From, To point }
	route struct {
		Leg line
		_   int
		point
	}
	level uint8
	wide  struct{ A, B, C, D, E, F, G, H, I, J, K, L, M, N int8 }
)

const high level = 2

type all struct {
	Route    route
	Lines    []line
	Grid     [2][2]int
	Large    []int
	ByName   map[string]point
	ByPoint  map[point]string
	Many     map[int]int
	Count    *int
	List     *[]int
	Wide     *wide
	Cause    error
	Held     any
	Self     any
	Nothing  any
	NoMap    map[int]int
	NoSlice  []int
	Queue    chan int
	Level    level
	Minus    int8
	Ratio    float32
	Endless  float64
	Wave     complex128
	Broken   complex128
	Text     string
	When     time.Time
	Function func()
}

//go:noinline
func fail(v *all, deep struct{ Inner struct{ Route route } }) {
	panic(line{To: point{v.Route.X, deep.Inner.Route.Y}})
}

func main() {
	count, leg := 7, line{point{1, 2}, point{3, 4}}
	v := &all{
		Route: route{Leg: leg, point: point{5, 6}}, Lines: []line{leg}, Grid: [2][2]int{{1, 2}, {3, 4}}, Large: make([]int, 100_000),
		ByName: map[string]point{"a]": {1, 2}}, ByPoint: map[point]string{{1, 2}: "near"}, Many: map[int]int{}, Count: &count,
		List: &[]int{8, 9}, Wide: &wide{N: 14}, Cause: errors.New("late"), Held: leg, Queue: make(chan int, 3), Level: high, Minus: -1,
		Ratio: 0.1, Endless: math.Inf(1), Wave: 1 + 2i, Text: strings.Repeat("é", 300), When: time.Unix(86400, 0).UTC(), Function: main,
	}
	v.Large[70_000], v.Self, v.Broken = 42, &v.Self, complex(math.NaN(), 1)
	for i := range 500 {
		v.Many[i] = -i
	}
	var deep struct{ Inner struct{ Route route } }
	deep.Inner.Route = v.Route
	fail(v, deep)
}
