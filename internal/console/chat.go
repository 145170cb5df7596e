package console

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/maitre-mcp/maitre/internal/chat"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

// watchWait is how long a long poll of a conversation waits for a change.
const watchWait = 25 * time.Second

func (c *Console) routeChat() {
	c.route("GET /api/chats", c.listChats)
	c.route("POST /api/chats", c.newChat)
	c.route("POST /api/chats/complete", withBody(c.completeMessage))
	c.route("GET /api/chats/{id}", c.inRoom(c.watchChat))
	c.route("POST /api/chats/{id}/messages", c.inRoom(c.postMessage))
	c.route("POST /api/chats/{id}/answer", c.inRoom(answerQuestion))
	c.route("POST /api/chats/{id}/widget", c.inRoom(keepWidget))
	c.route("POST /api/chats/{id}/stop", c.inRoom(func(_ *http.Request, room *chat.Room) (any, error) {
		room.Stop()
		return wire.EmptyObject, nil
	}))
	c.route("POST /api/chats/{id}/delete", func(r *http.Request) (any, error) {
		return wire.EmptyObject, c.rooms.Delete(r.Context(), signedIn(r), r.PathValue("id"))
	})
}

func (c *Console) inRoom(handle func(*http.Request, *chat.Room) (any, error)) handler {
	return func(r *http.Request) (any, error) {
		room, err := c.rooms.Get(r.Context(), signedIn(r), r.PathValue("id"))
		if errors.Is(err, store.ErrNoSuchChat) {
			return nil, failf(http.StatusNotFound, "%v; it may have been deleted", err)
		} else if errors.Is(err, chat.ErrNotAllowed) {
			return nil, withStatus(http.StatusForbidden, err)
		} else if err != nil {
			return nil, err
		}
		return handle(r, room)
	}
}

func (c *Console) listChats(r *http.Request) (any, error) {
	chats, err := c.rooms.List(r.Context(), signedIn(r))
	return map[string]any{"chats": chats, "models": c.modelNames()}, err
}

func (c *Console) newChat(r *http.Request) (any, error) {
	profile, err := c.callerProfile(r, profileOf(r))
	if err != nil {
		return nil, err
	}
	return map[string]string{"id": c.rooms.New(signedIn(r), profile)}, nil
}

type typedText struct {
	Text string `json:"text"`
}

func (c *Console) completeMessage(r *http.Request, body typedText) (any, error) {
	profile, err := c.callerProfile(r, profileOf(r))
	if err != nil {
		return nil, err
	}
	client := c.app.Gateway.NewLocal(gateway.LocalOptions{Name: "console chat", Profile: profile, User: signedIn(r)})
	defer client.Close()
	return map[string]any{"suggestions": chat.Complete(r.Context(), client, body.Text)}, nil
}

func (c *Console) watchChat(r *http.Request, room *chat.Room) (any, error) {
	ctx, cancel := context.WithTimeout(r.Context(), watchWait)
	defer cancel()
	go func() {
		select {
		case <-c.app.Gateway.Draining():
			cancel()
		case <-ctx.Done():
		}
	}()
	query := r.URL.Query()
	// A cursor that cannot be read has seen nothing, and gets everything.
	moves, _ := strconv.Atoi(query.Get("moves"))
	version, _ := strconv.Atoi(query.Get("version"))
	return room.Watch(ctx, chat.Cursor{Opening: query.Get("opening"), Moves: moves, Version: version}), nil
}

// postMessage starts a turn, which ends with the key or sign-in that sent it.
func (c *Console) postMessage(r *http.Request, room *chat.Room) (any, error) {
	post, err := readJSON[chat.Post](r)
	if err != nil {
		return nil, err
	}
	return chatReply(room.Post(post, func(interrupt func()) func() {
		return c.app.Auth.Watch(signedIn(r), func(error) { interrupt() })
	}))
}

func answerQuestion(r *http.Request, room *chat.Room) (any, error) {
	body, err := readJSON[struct {
		Ticket string `json:"ticket"`
		chat.Answer
	}](r)
	if err != nil {
		return nil, err
	}
	return chatReply(room.Answer(body.Ticket, body.Answer))
}

func keepWidget(r *http.Request, room *chat.Room) (any, error) {
	body, err := readJSON[struct {
		Index   int        `json:"index"`
		State   wire.Value `json:"state"`
		Context wire.Value `json:"context"`
	}](r)
	if err != nil {
		return nil, err
	}
	return chatReply(room.KeepWidget(body.Index, body.State, body.Context))
}

func chatReply(err error) (any, error) {
	switch {
	case errors.Is(err, chat.ErrBusy):
		return nil, withStatus(http.StatusConflict, err)
	case errors.Is(err, chat.ErrAnswered):
		return nil, withStatus(http.StatusGone, err)
	case err != nil:
		return nil, withStatus(http.StatusBadRequest, err)
	}
	return wire.EmptyObject, nil
}

func (c *Console) modelNames() []string {
	names := []string{}
	for _, m := range c.app.Config().Models {
		names = append(names, m.Name)
	}
	return names
}
