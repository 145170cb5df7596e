package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/chat"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	// roomIdle is how long a conversation stays in memory, and its question open, with nobody looking.
	roomIdle    = 10 * time.Minute
	titleLength = 80
)

// rooms are the console's conversations that are open.
type rooms struct {
	mu   sync.Mutex
	open map[roomKey]*heldRoom
}

// A roomKey holds the user, so that nobody reaches another's conversation by its id.
type roomKey struct{ user, id string }

// ErrNotAllowed says that a conversation's profile is no longer its user's to use.
var ErrNotAllowed = errors.New("this conversation is in a profile that you may no longer use; begin a new one")

type heldRoom struct {
	*chat.Room
	profile string
	client  *gateway.Local
	idle    *time.Timer
	deleted atomic.Bool
}

// NewRoom opens an empty conversation, which is stored with its first message.
func (a *App) NewRoom(user *auth.Identity, profile string) (id string) {
	a.rooms.mu.Lock()
	defer a.rooms.mu.Unlock()
	id = strings.ToLower(rand.Text()[:12])
	a.openRoom(user, id, chat.Transcript{Profile: profile})
	return id
}

// Room returns a user's conversation, from the store if need be.
func (a *App) Room(ctx context.Context, user *auth.Identity, id string) (*chat.Room, error) {
	a.rooms.mu.Lock()
	defer a.rooms.mu.Unlock()
	held := a.rooms.open[roomKey{user.UserID(), id}]
	if held == nil {
		var err error
		if held, err = a.reopenRoom(ctx, user, id); err != nil {
			return nil, err
		}
	}
	if profile, err := a.ProfileFor(user, held.profile); err != nil || a.Served(profile) != a.Served(held.profile) {
		return nil, ErrNotAllowed
	}
	held.idle.Reset(roomIdle)
	held.client.Renew(user)
	return held.Room, nil
}

func (a *App) reopenRoom(ctx context.Context, user *auth.Identity, id string) (*heldRoom, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	content, err := s.ChatContent(ctx, a.ConfigID(), user.UserID(), id)
	if err != nil {
		return nil, err
	}
	var transcript chat.Transcript
	if err := json.Unmarshal(content, &transcript); err != nil {
		return nil, fmt.Errorf("the stored conversation is damaged: %w", err)
	}
	if err := a.CheckProfile(transcript.Profile); err != nil {
		return nil, fmt.Errorf("this conversation cannot go on: %w", err)
	}
	return a.openRoom(user, id, transcript), nil
}

// openRoom needs a.rooms.mu held.
func (a *App) openRoom(user *auth.Identity, id string, transcript chat.Transcript) *heldRoom {
	key, held := roomKey{user.UserID(), id}, &heldRoom{profile: transcript.Profile}
	held.Room = chat.OpenRoom(roomEnv{a, held, user}, transcript, func(transcript chat.Transcript) error {
		if held.deleted.Load() {
			return nil
		}
		return a.saveChat(key, transcript)
	})
	held.idle = time.AfterFunc(roomIdle, func() {
		if held.IsWorking() {
			held.idle.Reset(roomIdle)
		} else {
			a.closeRoom(key, false)
		}
	})
	if a.rooms.open == nil {
		a.rooms.open = map[roomKey]*heldRoom{}
	}
	a.rooms.open[key] = held
	return held
}

func (a *App) saveChat(key roomKey, transcript chat.Transcript) error {
	content, err := json.Marshal(transcript)
	if err != nil {
		return err
	}
	title := []rune(strings.Join(strings.Fields(transcript.Entries[0].Typed), " "))
	chat := &store.Chat{ID: key.id, Title: string(title[:min(len(title), titleLength)]), Changed: time.Now(), Content: content}
	return a.store.Keep(context.Background(), &store.Batch{Config: a.ConfigID(), User: key.user, Chat: chat})
}

// closeRoom holds the lock until the room's last save, so that nobody opens an older transcript meanwhile.
func (a *App) closeRoom(key roomKey, deleted bool) {
	a.rooms.mu.Lock()
	defer a.rooms.mu.Unlock()
	if held := a.rooms.open[key]; held != nil {
		delete(a.rooms.open, key)
		held.deleted.Store(deleted)
		held.idle.Stop()
		held.Close()
	}
}

// closeRooms interrupts and stores every conversation.
func (a *App) closeRooms() {
	a.rooms.mu.Lock()
	defer a.rooms.mu.Unlock()
	for _, held := range a.rooms.open {
		held.idle.Stop()
		held.Close()
	}
}

// Chats returns a user's stored conversations, the last changed first.
func (a *App) Chats(ctx context.Context, user *auth.Identity) ([]store.Chat, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	return s.Chats(ctx, a.ConfigID(), user.UserID())
}

// DeleteChat stops a conversation and removes it.
func (a *App) DeleteChat(ctx context.Context, user *auth.Identity, id string) error {
	a.closeRoom(roomKey{user.UserID(), id}, true)
	s, err := a.Store(ctx)
	if err != nil {
		return err
	}
	return s.DeleteChat(ctx, a.ConfigID(), user.UserID(), id)
}
