package model_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/streamschema/registry/internal/model"
)

func TestAMapIsNotChangedByThoseMadeFromIt(t *testing.T) {
	const size = 500
	var shared model.Map[int]
	for i := range size {
		shared = shared.With(fmt.Sprint(i), new(i))
	}
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			own := shared
			for i := range size {
				own = own.With(fmt.Sprint(i), &writer).With(fmt.Sprint("new", i), &writer)
			}
			if own.Len() != 2*size || *own.Get("7") != writer {
				t.Errorf("writer %d has %d values, and 7 is %d", writer, own.Len(), *own.Get("7"))
			}
		})
	}
	writers.Wait()

	var got []int
	for _, value := range shared.Range("49", "497") {
		got = append(got, *value)
	}
	if !slices.Equal(got, []int{497, 498, 499}) || shared.Len() != size || shared.Get("new7") != nil {
		t.Errorf("the shared map has %d values, among them %v", shared.Len(), got)
	}
}
