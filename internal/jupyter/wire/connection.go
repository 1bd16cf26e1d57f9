package wire

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strconv"
)

// Connection is the file that a client writes for the kernel that it starts.
type Connection struct {
	Transport string `json:"transport"`
	IP        string `json:"ip"`
	Key       string `json:"key"`
	Scheme    string `json:"signature_scheme"`
	Shell     int    `json:"shell_port"`
	Control   int    `json:"control_port"`
	IOPub     int    `json:"iopub_port"`
	Stdin     int    `json:"stdin_port"`
	Heartbeat int    `json:"hb_port"`
}

// ReadConnection reads a connection file. One that names no address means loopback.
func ReadConnection(path string) (Connection, error) {
	c := Connection{Transport: "tcp", Scheme: "hmac-sha256"}
	data, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	switch err := json.Unmarshal(data, &c); {
	case err != nil:
		return c, fmt.Errorf("%s is not a connection file: %w", path, err)
	case min(c.Shell, c.Control, c.IOPub, c.Stdin, c.Heartbeat) <= 0:
		return c, fmt.Errorf("%s is not a connection file: it lacks a port", path)
	case c.Key != "" && c.Scheme != "hmac-sha256":
		return c, fmt.Errorf("%s asks for the signature scheme %q, but kspec has only hmac-sha256", path, c.Scheme)
	case c.Transport != "tcp" && c.Transport != "ipc":
		return c, fmt.Errorf("%s asks for the transport %q, but kspec has only tcp and ipc", path, c.Transport)
	case c.IP == "":
		c.IP = "127.0.0.1"
	}
	return c, nil
}

// Endpoint is the ZeroMQ address of one of the ports.
func (c Connection) Endpoint(port int) string {
	if c.Transport == "ipc" {
		return fmt.Sprintf("ipc://%s-%d", c.IP, port)
	}
	return "tcp://" + net.JoinHostPort(c.IP, strconv.Itoa(port))
}
