package approvaltest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/must"
)

var service = pb.File_streamschema_v1_registry_proto.Services().ByName("RegistryService")

// refusals are the codes with which a healthy server says no.
var refusals = []codes.Code{codes.InvalidArgument, codes.NotFound, codes.AlreadyExists, codes.PermissionDenied, codes.FailedPrecondition, codes.Aborted}

// rpcOf returns the name of the RPC that takes a request.
func rpcOf(request proto.Message) string {
	return strings.TrimSuffix(string(proto.MessageName(request).Name()), "Request")
}

// call makes a call, checks what it did to the stream, and returns its refusal if there was one.
func (m *machine) call(caller *person, request proto.Message) error {
	rpc := rpcOf(request)
	method := service.Methods().ByName(protoreflect.Name(rpc))
	reply := must.Get(protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName()))(m.t).New().Interface()
	err := m.server.Conn.Invoke(m.as(caller), fmt.Sprintf("/%s/%s", service.FullName(), rpc), request, reply)
	if slices.Contains(refusals, status.Code(err)) {
		// If it wrote something all the same, that is found after the next call that succeeds.
		m.recordRefusal(request, detail[*errdetails.ErrorInfo](err).GetReason())
		return err
	}
	if err != nil {
		m.failf("%s {%v} failed with %v", rpc, request, err)
	}
	batchReply, isBatch := reply.(*pb.BatchChangeResponse)
	if isBatch && !batchReply.GetAllowed() {
		m.checkRefusedBatch(caller, request)
		return refusedBatchError{batchReply}
	}
	m.covered[rpc]++
	m.recordReply(caller, request, reply)

	after, events := m.observe(caller)
	if len(events) > 0 {
		m.history = append(m.history, fmt.Sprintf("%d. %s: %s {%s}", after.revision, caller.name, rpc, abbreviate(request)))
	}
	if isBatch {
		m.checkBatch(caller, request.(*pb.BatchChangeRequest), batchReply, after, events)
	} else {
		m.checkWrite(caller, after, events)
	}
	return nil
}

// checkWrite checks the events that led from the present state to after, and makes that the present state.
func (m *machine) checkWrite(caller *person, after state, events []*pb.Event) {
	w := write{caller: caller, before: m.now, after: after, landed: m.checkLandings(events)}
	m.checkExceptions(w)
	m.checkConsumers(w)
	m.now = after
}

// A write is what one call did, or one event of a batch.
type write struct {
	caller        *person
	before, after state
	landed        []*proposal
}

// abbreviate prints a request, with its schemas in the short notation.
func abbreviate(request proto.Message) string {
	text := fmt.Sprint(request)
	for _, rest := range strings.Split(text, "schema_json:")[1:] {
		var json string
		if _, err := fmt.Sscanf(rest, "%q", &json); err == nil {
			text = strings.Replace(text, fmt.Sprintf("%q", json), "("+shapes[json].notation()+")", 1)
		}
	}
	return text
}

// detail returns an error's detail of one type, or nil.
func detail[Detail proto.Message](err error) (none Detail) {
	for _, d := range status.Convert(err).Details() {
		if found, ok := d.(Detail); ok {
			return found
		}
	}
	return none
}

// withExceptions returns a refused request with the refusal's findings acknowledged, or else waived. It
// returns nil if there are none, or if the request has no field for them.
func withExceptions(request proto.Message, refusal error) proto.Message {
	if refused, ok := errors.AsType[refusedBatchError](refusal); ok {
		return batchWithExceptions(request.(*pb.BatchChangeRequest), refused.reply)
	}
	return withExceptionsTo(request, detail[*pb.Refusal](refusal).GetFindings())
}

// withExceptionsTo does the work of withExceptions for one change.
func withExceptionsTo(request proto.Message, findings []*pb.Finding) proto.Message {
	var gated, breaking []string
	for _, f := range findings {
		if f.GetSeverity() == pb.Severity_SEVERITY_GATED {
			gated = append(gated, f.GetRule())
		} else if f.GetSeverity() == pb.Severity_SEVERITY_BREAKING {
			breaking = append(breaking, f.GetRule()+":"+f.GetPath())
		}
	}
	name, exceptions := protoreflect.Name("acknowledge"), gated
	if len(gated) == 0 {
		name, exceptions = "waive", breaking
	}
	insisting := proto.Clone(request).ProtoReflect()
	field := insisting.Descriptor().Fields().ByName(name)
	if field == nil || len(exceptions) == 0 {
		return nil
	}
	for _, exception := range slices.Compact(slices.Sorted(slices.Values(exceptions))) {
		insisting.Mutable(field).List().Append(protoreflect.ValueOfString(exception))
	}
	return insisting.Interface()
}
