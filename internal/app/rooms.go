package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/host"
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
	open map[string]*heldRoom
}

type heldRoom struct {
	*host.Room
	idle    *time.Timer
	deleted atomic.Bool
}

// NewRoom opens an empty conversation, which is stored with its first message.
func (a *App) NewRoom(profile string) (id string) {
	a.rooms.mu.Lock()
	defer a.rooms.mu.Unlock()
	id = strings.ToLower(rand.Text()[:12])
	a.openRoom(id, host.Transcript{Profile: profile})
	return id
}

// Room returns a conversation, from the store if need be.
func (a *App) Room(ctx context.Context, id string) (*host.Room, error) {
	a.rooms.mu.Lock()
	defer a.rooms.mu.Unlock()
	if held := a.rooms.open[id]; held != nil {
		held.idle.Reset(roomIdle)
		return held.Room, nil
	}
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	content, err := s.ChatContent(ctx, a.Config().Path, id)
	if err != nil {
		return nil, err
	}
	var transcript host.Transcript
	if err := json.Unmarshal(content, &transcript); err != nil {
		return nil, fmt.Errorf("the stored conversation is damaged: %w", err)
	}
	if err := a.CheckProfile(transcript.Profile); err != nil {
		return nil, fmt.Errorf("this conversation cannot go on: %w", err)
	}
	return a.openRoom(id, transcript), nil
}

// openRoom needs a.rooms.mu held.
func (a *App) openRoom(id string, transcript host.Transcript) *host.Room {
	held := new(heldRoom)
	held.Room = host.OpenRoom(a, transcript, func(transcript host.Transcript) error {
		if held.deleted.Load() {
			return nil
		}
		return a.saveChat(id, transcript)
	})
	held.idle = time.AfterFunc(roomIdle, func() {
		if held.IsWorking() {
			held.idle.Reset(roomIdle)
		} else {
			a.closeRoom(id, false)
		}
	})
	if a.rooms.open == nil {
		a.rooms.open = map[string]*heldRoom{}
	}
	a.rooms.open[id] = held
	return held.Room
}

func (a *App) saveChat(id string, transcript host.Transcript) error {
	ctx := context.Background()
	s, err := a.Store(ctx)
	if err != nil {
		return err
	}
	content, err := json.Marshal(transcript)
	if err != nil {
		return err
	}
	title := []rune(strings.Join(strings.Fields(transcript.Entries[0].Typed), " "))
	return s.SaveChat(ctx, a.Config().Path, store.Chat{ID: id, Title: string(title[:min(len(title), titleLength)]), Changed: time.Now(), Content: content})
}

// closeRoom holds the lock until the room's last save, so that nobody opens an older transcript meanwhile.
func (a *App) closeRoom(id string, deleted bool) {
	a.rooms.mu.Lock()
	defer a.rooms.mu.Unlock()
	if held := a.rooms.open[id]; held != nil {
		delete(a.rooms.open, id)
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

// Chats returns the config's stored conversations, the last changed first.
func (a *App) Chats(ctx context.Context) ([]store.Chat, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	return s.Chats(ctx, a.Config().Path)
}

// DeleteChat stops a conversation and removes it.
func (a *App) DeleteChat(ctx context.Context, id string) error {
	a.closeRoom(id, true)
	s, err := a.Store(ctx)
	if err != nil {
		return err
	}
	return s.DeleteChat(ctx, a.Config().Path, id)
}
