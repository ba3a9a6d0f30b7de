package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/proxy"
)

const dialTimeout = 30 * time.Second

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
}

func (g *Gate) tunnel(w http.ResponseWriter, address string) {
	outside, err := g.reach(address)
	if err != nil {
		unreachable(w, err)
		return
	}
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		outside.Close()
		return
	}
	_, _ = io.WriteString(inside, "HTTP/1.1 200 Connection established\r\n\r\n") // join meets the same failure
	alreadyRead := io.LimitReader(buffered, int64(buffered.Reader.Buffered()))
	g.join(inside, io.MultiReader(alreadyRead, inside), outside)
}

// reach connects to an address, through the user's proxy if there is one for it.
func (g *Gate) reach(address string) (net.Conn, error) {
	via, err := g.upstream(&url.URL{Scheme: "https", Host: address})
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return dial(g.open, "tcp", address)
	case strings.HasPrefix(via.Scheme, "socks5"):
		socks, err := proxy.FromURL(via, &net.Dialer{Timeout: dialTimeout})
		if err != nil {
			return nil, err
		}
		return socks.Dial("tcp", address)
	}
	conn, err := dial(g.open, "tcp", addressOf(via))
	if err != nil {
		return nil, err
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	}
	if err := askForTunnel(conn, address, via.User); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, address string, user *url.Userinfo) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	_ = conn.SetDeadline(time.Now().Add(dialTimeout))
	if err := request.Write(conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the user's own proxy answered %s", reply.Status)
	}
	return conn.SetDeadline(time.Time{})
}

// byteByByte keeps a buffered reader from taking what follows a reply's header.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

// join copies both ways until both sides have finished or the Gate closes, and then closes them.
func (g *Gate) join(inside net.Conn, fromInside io.Reader, outside net.Conn) {
	closeBoth := func() {
		inside.Close()
		outside.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(g.open, closeBoth)()
	pass := func(to net.Conn, from io.Reader) {
		_, err := io.Copy(to, from)
		half, canCloseHalf := to.(interface{ CloseWrite() error })
		if err == nil && canCloseHalf {
			err = half.CloseWrite()
		}
		if err != nil || !canCloseHalf {
			closeBoth()
		}
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		pass(outside, fromInside)
	}()
	pass(inside, outside)
	<-sent
}
