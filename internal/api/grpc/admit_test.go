package grpcapi

import (
	"testing"

	"github.com/streamschema/registry/internal/registry/fault"
)

func TestACallWithNoDeclaredRoleIsDenied(t *testing.T) {
	if _, err := new(edge).admit(t.Context(), "/streamschema.v1.RegistryService/Forgotten"); !fault.HasCode(err, fault.Denied) {
		t.Errorf("err = %v", err)
	}
}
