// Package worker calls Kafka Connect's REST API, about one connector.
package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/text"
)

// A Connector is one of a worker's.
type Connector struct {
	Name string
	// URL is the worker's, and User may be nil.
	URL       *url.URL
	User      *url.Userinfo
	Transport http.RoundTripper
	// Timeout bounds each call, and each wait for a change of state.
	Timeout time.Duration
}

// A State is that of a connector and its tasks together.
type State string

// The states that matter here.
const (
	Running State = "RUNNING"
	Stopped State = "STOPPED"
	Failed  State = "FAILED"
	// Changing is any other.
	Changing State = ""
)

const pause = 100 * time.Millisecond

// call repeats a request while the workers rebalance, and follows no redirect.
func (c Connector) call(ctx context.Context, method, path string, body []byte) (http.Header, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	target := strings.TrimSuffix(c.URL.String(), "/") + "/connectors/" + url.PathEscape(c.Name) + path
	for ; ; time.Sleep(pause) {
		request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
		if err != nil {
			return nil, nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		if password, _ := c.User.Password(); c.User != nil {
			request.SetBasicAuth(c.User.Username(), password)
		}
		response, err := c.Transport.RoundTrip(request)
		if err != nil {
			return nil, nil, fmt.Errorf("call Kafka Connect: %w", err)
		}
		const longest = 16 << 20
		content, err := io.ReadAll(io.LimitReader(response.Body, longest))
		_ = response.Body.Close()
		switch {
		case err != nil || response.StatusCode/100 == 2:
			return response.Header, content, err
		case response.StatusCode != http.StatusConflict:
			return nil, nil, c.refusal(response.Status, content)
		}
	}
}

func (c Connector) refusal(status string, content []byte) error {
	var failure struct {
		Message string `json:"message"`
	}
	_ = json.Unmarshal(content, &failure) // without one, the status says enough
	return fmt.Errorf("for the connector %s, Kafka Connect answered %s: %s", c.Name, status, text.Shorten(failure.Message, 500))
}

// Settings returns the connector's, secrets among them. It fails for a worker on which [Connector.Change] would.
func (c Connector) Settings(ctx context.Context) (settings map[string]string, err error) {
	_, content, err := c.call(ctx, http.MethodGet, "/config", nil)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(content, &settings) != nil { // whose error may quote a secret
		return nil, errors.New("the answer to a request for the connector's settings is not Kafka Connect's")
	}
	header, _, err := c.call(ctx, http.MethodOptions, "/config", nil)
	if allowed := header.Get("Allow"); err == nil && allowed != "" && !strings.Contains(allowed, http.MethodPatch) {
		return nil, errors.New("this Kafka Connect cannot change only some settings, as 3.8 and later can; leave --connect out")
	}
	return settings, nil
}

// Topics returns those that the connector has written.
func (c Connector) Topics(ctx context.Context) ([]string, error) {
	var byConnector map[string]struct {
		Topics []string `json:"topics"`
	}
	_, content, err := c.call(ctx, http.MethodGet, "/topics", nil)
	if err == nil {
		err = json.Unmarshal(content, &byConnector)
	}
	return byConnector[c.Name].Topics, err
}

// Change sets some settings, and leaves the others as they are.
func (c Connector) Change(ctx context.Context, settings map[string]string) error {
	body, err := json.Marshal(settings)
	if err == nil {
		_, _, err = c.call(ctx, http.MethodPatch, "/config", body)
	}
	return err
}

// State returns the present one.
func (c Connector) State(ctx context.Context) (State, error) {
	type part struct {
		State State `json:"state"`
	}
	var status struct {
		Connector part   `json:"connector"`
		Tasks     []part `json:"tasks"`
	}
	_, content, err := c.call(ctx, http.MethodGet, "/status", nil)
	if err == nil {
		err = json.Unmarshal(content, &status)
	}
	if err != nil {
		return Changing, err
	}
	states := map[State]int{status.Connector.State: 1}
	for _, task := range status.Tasks {
		states[task.State]++
	}
	switch {
	case states[Failed] > 0:
		return Failed, nil
	case states[Stopped] == 1 && len(status.Tasks) == 0:
		return Stopped, nil
	case states[Running] == 1+len(status.Tasks) && len(status.Tasks) > 0:
		return Running, nil
	}
	return Changing, nil
}

// Stop returns once the tasks have ended, and so have sent their records and stored their offsets.
func (c Connector) Stop(ctx context.Context) error {
	_, err := c.moveTo(ctx, "/stop", Stopped, Stopped)
	return err
}

// Resume returns the state that the connector has reached, which is Running or Failed.
func (c Connector) Resume(ctx context.Context) (State, error) {
	return c.moveTo(ctx, "/resume", Running, Failed)
}

func (c Connector) moveTo(ctx context.Context, path string, wanted, orElse State) (State, error) {
	if _, _, err := c.call(ctx, http.MethodPut, path, nil); err != nil {
		return Changing, err
	}
	for deadline := time.Now().Add(c.Timeout); time.Now().Before(deadline); time.Sleep(pause) {
		if state, err := c.State(ctx); err != nil || state == wanted || state == orElse {
			return state, err
		}
	}
	return Changing, fmt.Errorf("the connector %s is not %s after %s", c.Name, wanted, c.Timeout)
}
