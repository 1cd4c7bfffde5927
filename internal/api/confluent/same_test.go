package confluent

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestATextTooLongToBeOursIsNotSorted(t *testing.T) {
	const ours = `{"a":0,"b":""}`
	if !sameJSON(jsontext.Value(ours), jsontext.Value(`{"b":"","\u0061":0.0}`)) {
		t.Error("another spelling is not the same")
	}
	long := `{"b":"` + strings.Repeat("x", 1000) + `","a":0}`
	if posted := jsontext.Value(long); sameJSON(jsontext.Value(ours), posted) || string(posted) != long {
		t.Error("the long text was sorted, or is the same")
	}
}
