// Package real tests the maitre binary between real peers: the official servers
// from npm, and clients and servers on the official Go, TypeScript and Python
// SDKs. `make peers` installs them.
package real
