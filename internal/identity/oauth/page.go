package oauth

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
)

const pageStyle = `:root{color-scheme:light dark;background:Canvas;color:CanvasText}body{font:16px/1.5 system-ui,sans-serif;max-width:32rem;margin:18vh auto;padding:0 1rem}` +
	`h1{font-size:1.3rem}p{overflow-wrap:anywhere}input,button{font:inherit;padding:.4rem .8rem;margin:.4rem .4rem 0 0}label{display:block}`

// showPage takes title and text as text, and markup as it is.
func showPage(w http.ResponseWriter, status int, title, text, markup string) {
	style := sha256.Sum256([]byte(pageStyle))
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(style[:])+"'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>%[1]s · maitre</title>`+
		`<style>%s</style><main><h1>%[1]s</h1><p>%[3]s</p>%s</main></html>`, html.EscapeString(title), pageStyle, html.EscapeString(text), markup)
}

func showOutcome(w http.ResponseWriter, server string, err error) {
	if err != nil {
		showPage(w, http.StatusBadRequest, "The login failed", err.Error(), "")
	} else {
		showPage(w, http.StatusOK, "Logged in to "+server, "You can close this page.", "")
	}
}
