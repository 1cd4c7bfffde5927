package webhook

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"google.golang.org/protobuf/encoding/protojson"
)

// standard is the format of Standard Webhooks, signed with a key.
type standard struct{ key []byte }

type standardPayload struct {
	Type      string       `json:"type"`
	Timestamp time.Time    `json:"timestamp"`
	Data      standardData `json:"data"`
}

type standardData struct {
	Event     jsontext.Value `json:"event"`
	Consumers []consumer     `json:"consumers"`
	URL       string         `json:"url"`
}

func (s standard) encode(n notice) ([]byte, http.Header, error) {
	event, err := protojson.Marshal(n.message)
	if err != nil {
		return nil, nil, err
	}
	body, err := json.Marshal(standardPayload{
		Type: strings.ReplaceAll(strings.ToLower(string(n.Kind)), "_", "."), Timestamp: n.Time.UTC(),
		Data: standardData{Event: event, Consumers: n.affected, URL: n.link},
	})
	if err != nil {
		return nil, nil, err
	}
	// A revision alone may be used again after a restore.
	header, err := s.sign(fmt.Sprintf("evt_%d_%016x", n.Revision, uint64(n.EventID)), body)
	return body, header, err
}

func (s standard) sign(id string, body []byte) (http.Header, error) {
	signer, err := standardwebhooks.NewWebhookRaw(s.key)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return header, err
}
