package approvaltest

import (
	"maps"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
)

// A step makes up requests for one RPC.
type step struct {
	// weight says how often it is chosen, and role by whom for the most part.
	weight  int
	role    auth.Role
	request func(*machine) proto.Message
}

// steps has every RPC that may write, by name. It is set in init because some steps read it.
var steps map[string]step

func init() {
	steps = map[string]step{
		"CreateStream":    {1, auth.Writer, createStream},
		"UpdateStream":    {1, auth.Writer, updateStream},
		"DeleteStream":    {1, auth.Admin, deleteStream},
		"UndeleteStream":  {1, auth.Admin, undeleteStream},
		"CreateBranch":    {5, auth.Writer, createBranch},
		"UpdateBranch":    {3, auth.Admin, updateBranch},
		"DeleteBranch":    {2, auth.Admin, deleteBranch},
		"ResetBranch":     {2, auth.Admin, resetBranch},
		"SetPlace":        {4, auth.Writer, setPlace},
		"NoteProducer":    {1, auth.Writer, noteProducer},
		"RevertBranch":    {2, auth.Admin, revertBranch},
		"MergeBranch":     {4, auth.Writer, mergeBranch},
		"RegisterSchema":  {9, auth.Writer, registerSchema},
		"BatchChange":     {8, auth.Admin, batchChange},
		"DeclareConsumer": {12, auth.Consumer, declareConsumer},
		"RetireConsumer":  {2, auth.Consumer, retireConsumer},
		"CreateProposal":  {8, auth.Proposer, createProposal},
		"ReviewProposal":  {24, auth.Admin, reviewProposal},
		"LandProposal":    {18, auth.Writer, landProposal},
	}
}

func TestEveryWritingRPCHasAStep(t *testing.T) {
	var writing []string
	for i := range service.Methods().Len() {
		method := service.Methods().Get(i)
		options, _ := method.Options().(*descriptorpb.MethodOptions)
		if options.GetIdempotencyLevel() != descriptorpb.MethodOptions_NO_SIDE_EFFECTS {
			writing = append(writing, string(method.Name()))
		}
	}
	slices.Sort(writing)
	if listed := slices.Sorted(maps.Keys(steps)); !slices.Equal(listed, writing) {
		t.Errorf("there are steps for %v, but the RPCs that write are %v", listed, writing)
	}
}

const reason = "testing"

// createStream tries to start the stream afresh, with another key or default branch.
func createStream(m *machine) proto.Message {
	return &pb.CreateStreamRequest{Stream: m.stream, Branch: m.anyBranch(), Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: m.anySchemaNear("master")}}
}

func updateStream(m *machine) proto.Message {
	return &pb.UpdateStreamRequest{Stream: m.stream, Description: oneOf(m, "orders", "sales")}
}

func deleteStream(m *machine) proto.Message {
	return &pb.DeleteStreamRequest{Stream: m.stream, Reason: reason}
}

func undeleteStream(m *machine) proto.Message {
	return &pb.UndeleteStreamRequest{Stream: m.stream, Reason: reason}
}

func createBranch(m *machine) proto.Message {
	req := &pb.CreateBranchRequest{Stream: m.stream, Branch: m.anyChild(), Parent: oneOf(m, "master", "master", m.anyChild()), Reason: reason}
	if m.chance(50) {
		req.Body = &pb.CreateBranchRequest_SchemaJson{SchemaJson: m.anySchemaNear(req.GetParent())}
	}
	if m.now.branches[req.GetBranch()].GetDeleteTime() != nil && m.chance(75) { // a name seldom comes back with another key by chance
		req.Body = &pb.CreateBranchRequest_SchemaJson{SchemaJson: m.anySchemaDifferingIn(keyPart, req.GetBranch())}
	}
	return req
}

func updateBranch(m *machine) proto.Message {
	req := &pb.UpdateBranchRequest{Stream: m.stream, Branch: m.anyBranch(), Reason: reason}
	if m.chance(65) {
		req.RequiredApprovals = 2
		if m.now.approvalsFor(req.GetBranch()) == 2 {
			req.RequiredApprovals = oneOf[int32](m, 1, 1, 3)
		}
	}
	if req.GetRequiredApprovals() == 0 || m.chance(20) {
		req.Mode = m.anyMode()
	}
	return req
}

func deleteBranch(m *machine) proto.Message {
	return &pb.DeleteBranchRequest{Stream: m.stream, Branch: m.anyChild(), Reason: reason}
}

func resetBranch(m *machine) proto.Message {
	branch := m.anyBranch()
	req := &pb.ResetBranchRequest{Stream: m.stream, Branch: branch, ExpectedVersion: m.headOf(branch), Reason: reason}
	if m.chance(60) {
		req.Body = &pb.ResetBranchRequest_SchemaJson{SchemaJson: m.anySchemaNear(branch)}
	} else {
		req.FromParent = m.chance(50)
	}
	req.AwaitedKey = oneOf(m, "", "", "", "digest")
	return req
}

// setPlace sets one member, to one of two values, so that it often meets the other.
func setPlace(m *machine) proto.Message {
	branch := m.anyBranch()
	place := oneOf(m,
		&pb.Place{Topic: m.stream + oneOf(m, ".a", ".b")},
		&pb.Place{Partitions: oneOf[int32](m, 6, 12)},
		&pb.Place{Partitioner: oneOf(m, pb.Partitioner_PARTITIONER_MURMUR2, pb.Partitioner_PARTITIONER_CRC32)},
		&pb.Place{KeyId: oneOf[int32](m, 7, 8)},
	)
	return &pb.SetPlaceRequest{Stream: m.stream, Branch: branch, Place: place, ExpectedVersion: m.headOf(branch), Reason: reason}
}

func noteProducer(m *machine) proto.Message {
	return &pb.NoteProducerRequest{Stream: m.stream, Branch: m.anyBranch(), Message: reason, ProposalId: oneOf(m, 0, m.anyProposalID())}
}

func revertBranch(m *machine) proto.Message {
	branch := m.anyBranch()
	head := m.headOf(branch)
	return &pb.RevertBranchRequest{Stream: m.stream, Branch: branch, Version: head - oneOf[int32](m, 1, 1, 2), ExpectedVersion: head, Reason: reason}
}

func mergeBranch(m *machine) proto.Message {
	source := m.anyChild()
	target := m.now.branches[source].GetParent()
	if m.chance(40) {
		source, target = target, source
	}
	req := &pb.MergeBranchRequest{
		Stream: m.stream, Source: source, Target: target, SourceVersion: m.headOf(source), ExpectedVersion: m.headOf(target),
		AllowRemoval: m.chance(70), Reason: reason,
	}
	if m.chance(25) {
		req.Body = &pb.MergeBranchRequest_SchemaJson{SchemaJson: m.anySchemaNear(target)}
	}
	return req
}

func registerSchema(m *machine) proto.Message {
	branch := m.anyBranch()
	return &pb.RegisterSchemaRequest{
		Stream: m.stream, Branch: branch, Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: m.anySchemaNear(branch)},
		AllowRemoval: m.chance(70), AllowMissing: m.chance(20), Reuse: m.chance(10), Reason: reason,
	}
}

func declareConsumer(m *machine) proto.Message {
	id := m.anyConsumer()
	req := &pb.DeclareConsumerRequest{Stream: m.stream, Branch: id.branch, Name: id.name, Contact: oneOf(m, "", "", "#data"), Refresh: m.chance(50)}
	if m.chance(30) {
		req.Body = &pb.DeclareConsumerRequest_SchemaJson{SchemaJson: m.anySchemaNear(req.GetBranch())}
	} else {
		req.Fields = oneOf(m, nil, nil, []string{"amount"}, []string{"note"}, []string{"id", "extra"})
	}
	return req
}

func retireConsumer(m *machine) proto.Message {
	id := m.anyConsumer()
	return &pb.RetireConsumerRequest{Stream: m.stream, Branch: id.branch, Name: id.name, Reason: reason}
}

// proposedChange is the part of a CreateProposalRequest that has a field for each kind of change.
var proposedChange = new(pb.CreateProposalRequest).ProtoReflect().Descriptor().Oneofs().ByName("change")

// emptyChange returns a request of the type that a field of proposedChange or batchedChange holds.
func emptyChange(field protoreflect.FieldDescriptor) proto.Message {
	wrapper := proto.Message(new(pb.CreateProposalRequest))
	if field.ContainingOneof() == batchedChange {
		wrapper = new(pb.BatchItem)
	}
	return wrapper.ProtoReflect().NewField(field).Message().Interface()
}

// chosen returns the request that is set in a message's oneof.
func chosen(wrapper proto.Message, oneof protoreflect.OneofDescriptor) proto.Message {
	return wrapper.ProtoReflect().Get(wrapper.ProtoReflect().WhichOneof(oneof)).Message().Interface()
}

// batchedChange is the part of a BatchItem that has a field for each kind of change.
var batchedChange = new(pb.BatchItem).ProtoReflect().Descriptor().Oneofs().ByName("change")

// batchChange wraps the requests of one to three steps.
func batchChange(m *machine) proto.Message {
	req := &pb.BatchChangeRequest{CreateBranches: m.chance(50)}
	for range 1 + m.random.IntN(3) {
		field := batchedChange.Fields().Get(m.random.IntN(batchedChange.Fields().Len()))
		change := m.anyRequest(rpcOf(emptyChange(field)))
		if m.chance(35) { // this kind is the most often allowed, and one refusal undoes a batch
			change = m.anyRequest("RegisterSchema")
		}
		req.Items = append(req.Items, itemOf(change))
	}
	if m.chance(30) {
		req.Items[len(req.GetItems())-1] = itemOf(startOrDeleteDev(m, req.GetCreateBranches()))
	}
	// Few proposals are ready at any time, so a batch would seldom land one by chance.
	if p := m.anyProposal(); p != nil && itemOf(p.change) != nil && m.chance(30) {
		req.Items[0] = itemOf(p.change)
	}
	return req
}

// startOrDeleteDev returns a change that is mostly allowed, since the branch dev is seldom protected.
func startOrDeleteDev(m *machine, byRegistering bool) proto.Message {
	if m.now.branches["dev"].live() {
		return &pb.DeleteBranchRequest{Stream: m.stream, Branch: "dev", Reason: reason}
	}
	if !byRegistering {
		return &pb.CreateBranchRequest{Stream: m.stream, Branch: "dev", Reason: reason}
	}
	body := &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: m.anySchemaNear("master")}
	return &pb.RegisterSchemaRequest{Stream: m.stream, Branch: "dev", Body: body, AllowRemoval: true, Reason: reason}
}

// itemOf wraps a request. It returns nil for a kind that a batch cannot have.
func itemOf(change proto.Message) *pb.BatchItem {
	for i := range batchedChange.Fields().Len() {
		if field := batchedChange.Fields().Get(i); field.Message().FullName() == proto.MessageName(change) {
			item := &pb.BatchItem{}
			item.ProtoReflect().Set(field, protoreflect.ValueOfMessage(change.ProtoReflect()))
			return item
		}
	}
	return nil
}

// createProposal wraps the request of any step that a proposal can stand for.
func createProposal(m *machine) proto.Message {
	field := proposedChange.Fields().Get(m.random.IntN(proposedChange.Fields().Len()))
	if m.chance(45) { // these kinds have the most cases, or are the most often refused
		field = proposedChange.Fields().ByName(oneOf[protoreflect.Name](m, "register_schema", "register_schema", "update_branch", "revert_branch", "delete_branch", "set_place"))
	}
	if !m.now.branches["release"].live() && m.chance(60) {
		field = proposedChange.Fields().ByName("create_branch")
	}
	req := &pb.CreateProposalRequest{Reason: reason}
	change := m.anyRequest(rpcOf(emptyChange(field)))
	req.ProtoReflect().Set(field, protoreflect.ValueOfMessage(change.ProtoReflect()))
	return req
}

func reviewProposal(m *machine) proto.Message {
	req := &pb.ReviewProposalRequest{Id: m.anyProposalID(), Decision: pb.ReviewDecision_REVIEW_DECISION_APPROVE}
	if m.chance(25) {
		req.Decision = oneOf(m, pb.ReviewDecision_REVIEW_DECISION_REJECT, pb.ReviewDecision_REVIEW_DECISION_WITHDRAW, pb.ReviewDecision_REVIEW_DECISION_REOPEN)
	}
	if p := m.proposal(req.GetId()); p != nil && !p.open && m.chance(50) {
		req.Decision = pb.ReviewDecision_REVIEW_DECISION_REOPEN
	}
	return req
}

func landProposal(m *machine) proto.Message { return &pb.LandProposalRequest{Id: m.anyProposalID()} }
