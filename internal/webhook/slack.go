package webhook

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/text"
)

// Slack refuses a message of over 50 blocks, or a block of over 3,000 characters, and a refused event
// holds up all later ones. Escaping can make a line five times as long.
const (
	slackLineBytes = 590
	slackConsumers = 30
)

// slack is the format of Slack's incoming webhooks. Users' text is only ever in plain_text, where Slack
// looks for no markup, link or mention.
type slack struct{}

type slackMessage struct {
	// Text is what a notification shows.
	Text        string       `json:"text"`
	Markup      bool         `json:"mrkdwn"`
	Parse       string       `json:"parse"`
	UnfurlLinks bool         `json:"unfurl_links"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Emoji is for plain_text alone, and Verbatim for mrkdwn.
	Emoji    *bool `json:"emoji,omitzero"`
	Verbatim bool  `json:"verbatim,omitzero"`
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (slack) encode(n notice) ([]byte, http.Header, error) {
	message := slackMessage{Text: slackLine(headline(n)), Parse: "none"}
	for _, line := range append([]string{headline(n)}, details(n)...) {
		message.Blocks = append(message.Blocks, slackBlock{"section", slackText{Type: "plain_text", Text: slackLine(line), Emoji: new(false)}})
	}
	link := "<" + slackEscapes.Replace(n.link) + "|Open in the console>"
	message.Blocks = append(message.Blocks, slackBlock{"section", slackText{Type: "mrkdwn", Text: link, Verbatim: true}})
	body, err := json.Marshal(message)
	return body, http.Header{}, err
}

// slackLine keeps text to one line, so that it cannot pass for another line of the message.
func slackLine(line string) string {
	return slackEscapes.Replace(text.Shorten(text.Printable(line), slackLineBytes))
}

// headline has no text of a user's choosing but the names of a stream and a branch.
func headline(n notice) string {
	var number int32
	if n.Version != nil {
		number = n.Version.Number
	}
	line := text.Ref(n.Stream, n.Branch, number) + ": " + strings.ReplaceAll(strings.ToLower(string(n.Kind)), "_", " ")
	if n.Proposal != 0 {
		line += fmt.Sprintf(" (proposal %d)", n.Proposal)
	}
	if n.ReplayRequired() {
		line += "; consumers must replay"
	}
	return line
}

func details(n notice) (lines []string) {
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, label+": "+value)
		}
	}
	add("By", n.Author)
	add("Message", n.Message)
	add("Reason", n.Reason)
	add("Approved by", strings.Join(n.Approvers, ", "))
	add("Waived", strings.Join(n.Waived, ", "))
	for _, c := range n.affected[:min(len(n.affected), slackConsumers)] {
		label := c.Name
		if c.Branch != n.Branch {
			label += " on " + c.Branch
		}
		if c.Contact != "" {
			label += " (" + c.Contact + ")"
		}
		add("Consumer", label)
	}
	if more := len(n.affected) - slackConsumers; more > 0 {
		lines = append(lines, "and "+text.Count(more, "more consumer"))
	}
	return lines
}
