// Package must ends a test when a step that it relies on fails. Unlike a panic, that leaves the
// package's other tests to run, and lets this one clean up.
package must

// T is the part of a test that this package needs. Property tests have it too.
type T interface {
	Helper()
	Fatal(args ...any)
}

// Do ends the test if err is not nil.
func Do(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Get returns a call's value, and ends the test if the call failed. Go allows no other argument
// beside a call with two results, so the test comes second:
//
//	content := must.Get(os.ReadFile(path))(t)
func Get[V any](value V, err error) func(T) V {
	return func(t T) V {
		t.Helper()
		Do(t, err)
		return value
	}
}
