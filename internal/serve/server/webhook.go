package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

const (
	// A message is tried again after a second, and then at twice the pause each time: for about an hour in all.
	webhookAttempts = 13
	webhookTimeout  = 15 * time.Second
	webhooksAtOnce  = 8
	minSecretLength = 16
)

// webhook tells one address when a run ends or needs someone, in the form of standardwebhooks.com.
type webhook struct {
	s      *Server
	signer *standardwebhooks.Webhook
	client *http.Client
	slots  chan struct{}
	ctx    context.Context
	cancel context.CancelFunc

	mu sync.Mutex
	// pending holds the ids of the messages that are on their way.
	pending map[string]bool
	closed  bool
	work    sync.WaitGroup
}

func newWebhook(s *Server) (h *webhook, err error) {
	h = &webhook{s: s, slots: make(chan struct{}, webhooksAtOnce), pending: map[string]bool{}, client: &http.Client{
		Timeout: webhookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	switch secret := s.WebhookSecret; {
	case s.Settings.Serve.Webhook == "":
		// With no signer, nothing is sent.
	case len(secret) < minSecretLength:
		err = fmt.Errorf(`a webhook is signed, so set TENON_WEBHOOK_SECRET to at least %d characters, such as "whsec_$(openssl rand -base64 32)"`, minSecretLength)
	case strings.HasPrefix(secret, "whsec_"):
		if h.signer, err = standardwebhooks.NewWebhook(secret); err != nil {
			err = errors.New("TENON_WEBHOOK_SECRET begins with whsec_, so the rest of it must be base64")
		}
	default:
		h.signer, err = standardwebhooks.NewWebhookRaw([]byte(secret))
	}
	return h, err
}

// watch sends a webhook at once for a lane that needs someone. Should that be lost in a crash,
// the one for the loop's end lists the lane again.
func (h *webhook) watch(r store.Record) {
	if lane, ok := r.Event.Body.(*event.LaneEnded); ok && lane.Status == event.LaneBlocked && h.signer != nil {
		h.sendInBackground(r, func() {})
	}
}

// announce sends the webhook for the event with which a run or a loop ended or began to wait, at least once, and notes that in the journal.
func (h *webhook) announce(r store.Record) {
	id, seq := r.Event.Run, r.Event.Seq
	if announced, err := h.s.store.Announced(id); err != nil || announced >= seq {
		return
	}
	note := func() {
		if err := h.s.store.Announce(id, seq, isEnd(r.Event)); err != nil {
			h.s.Log.Print(err)
		}
	}
	if h.signer == nil {
		note()
	} else {
		h.sendInBackground(r, note)
	}
}

// sendInBackground delivers an event in the background. It calls done once the receiver has taken it or it
// is given up, but not if the server stops first.
func (h *webhook) sendInBackground(r store.Record, done func()) {
	id := messageID(r)
	body, _ := json.Marshal(map[string]any{"type": r.Event.Body.Type(), "timestamp": r.Event.Time, "data": json.RawMessage(r.JSON)}) // it was stored as JSON
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pending[id] || h.closed {
		return
	}
	h.pending[id] = true
	h.work.Go(func() {
		h.deliver(id, body)
		if h.ctx.Err() == nil {
			done()
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.pending, id)
	})
}

func messageID(r store.Record) string { return fmt.Sprintf("%s-%d", r.Event.Run, r.Event.Seq) }

func (h *webhook) isSending(r store.Record) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.pending[messageID(r)]
}

func (h *webhook) deliver(id string, body []byte) {
	pause := time.Second
	for attempt := 1; ; attempt++ {
		err := h.attempt(id, body)
		h.s.metrics.delivered(err == nil)
		if err == nil || h.ctx.Err() != nil {
			return
		}
		switch attempt {
		case webhookAttempts:
			h.s.Log.Printf("webhook %s is given up after %d attempts: %v", id, attempt, err)
			return
		case 1:
			h.s.Log.Printf("webhook %s will be tried again: %v", id, err)
		}
		select {
		case <-h.ctx.Done():
			return
		case <-time.After(pause):
		}
		pause *= 2
	}
}

func (h *webhook) attempt(id string, body []byte) error {
	h.slots <- struct{}{}
	defer func() { <-h.slots }()
	now := time.Now()
	signature, err := h.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(h.ctx, http.MethodPost, h.s.Settings.Serve.Webhook, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"tenon"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature},
	}
	response, err := h.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // the address may hold a secret
	}
	response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New("the receiver answered " + strconv.Itoa(response.StatusCode))
	}
	return nil
}

// close waits for the messages on their way until ctx ends. The next start sends the rest again.
func (h *webhook) close(ctx context.Context) {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	defer context.AfterFunc(ctx, h.cancel)()
	h.work.Wait()
}
