package parallel_test

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamschema/registry/internal/parallel"
)

func TestResultsAreInTheOrderOfTheItems(t *testing.T) {
	for _, count := range []int{0, 1, 1000} {
		var (
			items []string
			want  []int
		)
		for n := range count {
			items = append(items, strconv.Itoa(n))
			want = append(want, n)
		}
		if got, err := parallel.Map(items, strconv.Atoi); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d items: got %v, %v", count, got, err)
		}
	}
}

func TestAFailureEndsTheWorkWithTheEarliestItemsError(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	synctest.Test(t, func(t *testing.T) {
		_, err := parallel.Map([]string{"first", "second", "third"}, func(item string) (int, error) {
			switch item {
			case "first":
				time.Sleep(time.Second) // so that the second fails before it
			case "third":
				t.Error("the third item was started after the second had failed")
			}
			return 0, errors.New(item)
		})
		if err == nil || err.Error() != "first" {
			t.Errorf("got %v, want the first item's error", err)
		}
	})
}

func TestAPanicIsAnErrorWithItsStack(t *testing.T) {
	_, err := parallel.Map([]int{1, 0}, func(n int) (int, error) { return 1 / n, nil })
	if err == nil || !strings.Contains(err.Error(), "divide by zero") || !strings.Contains(err.Error(), "parallel_test.go") {
		t.Errorf("got %v", err)
	}
}
