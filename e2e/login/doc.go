// Package login tests logging in to servers, with the real binary and node's oidc-provider.
package login
