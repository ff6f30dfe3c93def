package login

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/semaphore"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
)

const (
	loginTimeout = 10 * time.Second
	// Every request asks for a token, so a failure is remembered for a moment.
	retryAfter = 2 * time.Second
)

// Tokens returns a source that logs in to an auth method with the JWT in a file,
// and does so again when half of the token's life is over.
func Tokens(config api.Config, method, jwtFile string) (nomad.TokenSource, error) {
	config.SecretID = ""
	client, err := nomad.Connect(config, nil)
	if err != nil {
		return nil, err
	}
	s := &session{client: client, method: method, jwtFile: jwtFile, now: time.Now, turn: semaphore.NewWeighted(1)}
	return s.token, nil
}

type session struct {
	client          *api.Client
	method, jwtFile string
	now             func() time.Time

	// turn guards the rest. Unlike a mutex, it lets a caller give up while another logs in.
	turn           *semaphore.Weighted
	secret         string
	renew, expires time.Time
	err            error
}

func (s *session) token(ctx context.Context) (string, error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.turn.Release(1)
	if !s.now().Before(s.renew) {
		// The outcome serves every caller, so one that gives up must not spoil it.
		if s.err = s.login(context.WithoutCancel(ctx)); s.err != nil {
			s.renew = s.now().Add(retryAfter)
		}
	}
	if s.err != nil && !s.now().Before(s.expires) {
		return "", s.err
	}
	return s.secret, nil
}

func (s *session) login(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	jwt, err := nomad.TokenFile(s.jwtFile)(ctx)
	if err != nil {
		return fmt.Errorf("--login-jwt-file: %w", err)
	}
	asked := s.now()
	token, _, err := s.client.ACLAuth().Login(&api.ACLLoginRequest{AuthMethodName: s.method, LoginToken: jwt}, new(api.WriteOptions).WithContext(ctx))
	if err != nil {
		return fmt.Errorf("logging in to Nomad with auth method %q: %w; check the method, its binding rules and the identity's audience", s.method, err)
	}
	// Both of these times are the server's, so its clock need not agree with ours.
	life := time.Hour
	if token.ExpirationTime != nil {
		life = token.ExpirationTime.Sub(token.CreateTime)
	}
	s.secret, s.renew, s.expires = token.SecretID, asked.Add(life/2), asked.Add(life)
	return nil
}
