package graph_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/graph"
)

func ExampleOpen() {
	g, err := graph.Open(context.Background(), "../testdata/graphs/savers.meta", nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range g.Variables() {
		fmt.Println(v.Key, v.DType, v.Shape)
	}
	// Output:
	// net/body float32 [2,3]
	// net/head float32 [3]
}

// A bare GraphDef does not say which of its savers is meant.
func ExampleOpenFS() {
	ctx, folder := context.Background(), os.DirFS("../testdata/graphs")
	g, err := graph.OpenFS(ctx, folder, "savers.pb", nil)
	if errors.Is(err, checkpoint.ErrAmbiguous) {
		g, err = graph.OpenFS(ctx, folder, "savers.pb", &graph.Options{Saver: "save"})
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Variables())
	// Output: [{old/body float32 [2,3]}]
}

// Text that was cut off gives the variables that are whole.
func ExampleRead() {
	const pasted = `
node {
  name: "bias"
  op: "VariableV2"
  attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: 10 } } } }
}
node {
  name: "kern`
	g, err := graph.Read(context.Background(), strings.NewReader(pasted), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Variables(), g.Complete())
	fmt.Println(g.Notes()[0])
	// Output:
	// [{bias float32 [10]}] false
	// The text is cut off at line 9. The model may hold more than was read.
}

func ExampleGraph_Frozen() {
	g, err := graph.Open(context.Background(), "../testdata/graphs/frozen.pb", nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Frozen(), len(g.Variables()))
	// Output: true 0
}
