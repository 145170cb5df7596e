package chat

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

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	// roomIdle is how long a conversation stays in memory, and its question open, with nobody looking.
	roomIdle    = 10 * time.Minute
	titleLength = 80
)

// Rooms holds the console's open conversations, and loads and saves them in the store.
type Rooms struct {
	Env   Env
	Store *store.Lazy

	mu   sync.Mutex // covers open
	open map[roomKey]*roomEntry
}

// A roomKey holds the user, so that nobody reaches another's conversation by its id.
type roomKey struct{ user, id string }

// ErrNotAllowed says that a conversation's profile is no longer its user's to use.
var ErrNotAllowed = errors.New("this conversation is in a profile that you may no longer use; begin a new one")

type roomEntry struct {
	*Room
	profile string
	idle    *time.Timer
	deleted atomic.Bool
}

// New opens an empty conversation, which is stored with its first message.
func (r *Rooms) New(user *auth.Identity, profile string) (id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id = strings.ToLower(rand.Text()[:12])
	r.add(user, id, Transcript{Profile: profile})
	return id
}

// Get returns a user's conversation, from the store if need be.
func (r *Rooms) Get(ctx context.Context, user *auth.Identity, id string) (*Room, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	room := r.open[roomKey{user.UserID(), id}]
	if room == nil {
		var err error
		if room, err = r.load(ctx, user, id); err != nil {
			return nil, err
		}
	}
	if profile, err := r.Env.Profiles.ForUser(user, room.profile); err != nil || r.Env.Profiles.Resolve(profile) != r.Env.Profiles.Resolve(room.profile) {
		return nil, ErrNotAllowed
	}
	room.idle.Reset(roomIdle)
	room.chat.client.Renew(user)
	return room.Room, nil
}

func (r *Rooms) load(ctx context.Context, user *auth.Identity, id string) (*roomEntry, error) {
	s, err := r.Store.Get(ctx)
	if err != nil {
		return nil, err
	}
	content, err := s.ChatContent(ctx, r.Env.Profiles.Config().ID(), user.UserID(), id)
	if err != nil {
		return nil, err
	}
	var transcript Transcript
	if err := json.Unmarshal(content, &transcript); err != nil {
		return nil, fmt.Errorf("the stored conversation is damaged: %w", err)
	}
	if err := r.Env.Profiles.Check(transcript.Profile); err != nil {
		return nil, fmt.Errorf("this conversation cannot go on: %w", err)
	}
	return r.add(user, id, transcript), nil
}

// add needs r.mu room.
func (r *Rooms) add(user *auth.Identity, id string, transcript Transcript) *roomEntry {
	key, room := roomKey{user.UserID(), id}, &roomEntry{profile: transcript.Profile}
	room.Room = openRoom(r.Env, user, transcript, func(transcript Transcript) error {
		if room.deleted.Load() {
			return nil
		}
		return r.save(key, transcript)
	})
	room.idle = time.AfterFunc(roomIdle, func() {
		if room.IsWorking() {
			room.idle.Reset(roomIdle)
		} else {
			r.remove(key, false)
		}
	})
	if r.open == nil {
		r.open = map[roomKey]*roomEntry{}
	}
	r.open[key] = room
	return room
}

func (r *Rooms) save(key roomKey, transcript Transcript) error {
	content, err := json.Marshal(transcript)
	if err != nil {
		return err
	}
	title := []rune(strings.Join(strings.Fields(transcript.Entries[0].Typed), " "))
	chat := &store.Chat{ID: key.id, Title: string(title[:min(len(title), titleLength)]), Changed: time.Now(), Content: content}
	return r.Store.Keep(context.Background(), &store.Batch{Config: r.Env.Profiles.Config().ID(), User: key.user, Chat: chat})
}

// remove holds the lock until the room's last save, so that nobody opens an older transcript meanwhile.
func (r *Rooms) remove(key roomKey, deleted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if room := r.open[key]; room != nil {
		delete(r.open, key)
		room.deleted.Store(deleted)
		room.idle.Stop()
		room.Close()
	}
}

// Close interrupts and stores every conversation.
func (r *Rooms) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, room := range r.open {
		room.idle.Stop()
		room.Close()
	}
}

// List returns a user's stored conversations, the last changed first.
func (r *Rooms) List(ctx context.Context, user *auth.Identity) ([]store.Chat, error) {
	s, err := r.Store.Get(ctx)
	if err != nil {
		return nil, err
	}
	return s.Chats(ctx, r.Env.Profiles.Config().ID(), user.UserID())
}

// Delete stops a conversation and removes it.
func (r *Rooms) Delete(ctx context.Context, user *auth.Identity, id string) error {
	r.remove(roomKey{user.UserID(), id}, true)
	s, err := r.Store.Get(ctx)
	if err != nil {
		return err
	}
	return s.DeleteChat(ctx, r.Env.Profiles.Config().ID(), user.UserID(), id)
}
