package engine_test

import (
	"context"
	"fmt"
	"log"

	"cairn/engine"
)

func Example() {
	snapshot, err := engine.Open(context.Background(), "../assets/demo/core.gz", engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer snapshot.Close()

	fmt.Println(snapshot.Findings()[0].Kind)
	stack := snapshot.Crash.Thread.Stack()
	for i := range 3 {
		fmt.Println(stack.Place(i).Function, stack.Place(i).Kind, stack.Place(i).Line)
	}
	grams := stack.Frame(1).Parameters()[1]
	fmt.Println(grams.Name, grams.Text, grams.Origin)
	fmt.Println(stack.Frame(1).Evaluate("order->items[0].name").Text)
	// Output:
	// null-dereference
	// zone_of inlined 5
	// shipping_cost normal 11
	// quote tail-call 18
	// grams 1200 entry-value
	// "green tea"
}
