// An agent on the official Go SDK, with no telemetry. It echoes its message; "fail" fails, and "hang" never ends.
package main

import (
	"context"
	"fmt"
	"iter"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

func execute(ctx context.Context, job *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(publish func(a2a.Event, error) bool) {
		text := job.Message.Parts[0].Text()
		publish(a2a.NewSubmittedTask(job, job.Message), nil)
		publish(a2a.NewStatusUpdateEvent(job, a2a.TaskStateWorking, nil), nil)
		switch {
		case strings.HasPrefix(text, "hang"):
			<-ctx.Done()
		case strings.HasPrefix(text, "fail"):
			reason := a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart("out of gophers"))
			publish(a2a.NewStatusUpdateEvent(job, a2a.TaskStateFailed, reason), nil)
		default:
			publish(a2a.NewArtifactEvent(job, a2a.NewTextPart("heard "+text)), nil)
			publish(a2a.NewStatusUpdateEvent(job, a2a.TaskStateCompleted, nil), nil)
		}
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	url := "http://" + listener.Addr().String()
	card := &a2a.AgentCard{
		Name:        "Gopher",
		Description: "Echoes",
		Version:     "1.0.0",
		SupportedInterfaces: []*a2a.AgentInterface{
			a2a.NewAgentInterface(url+"/rpc", a2a.TransportProtocolJSONRPC),
			a2a.NewAgentInterface(url, a2a.TransportProtocolHTTPJSON),
		},
		Capabilities:       a2a.AgentCapabilities{Streaming: true},
		DefaultInputModes:  []string{"text/plain"},
		DefaultOutputModes: []string{"text/plain"},
		Skills:             []a2a.AgentSkill{{ID: "echo", Name: "Echo", Description: "Echoes", Tags: []string{"echo"}}},
	}
	handler := a2asrv.NewHandler(a2asrv.AgentExecutorFunc(execute))
	http.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(card))
	http.Handle("/rpc", a2asrv.NewJSONRPCHandler(handler))
	http.Handle("/", a2asrv.NewRESTHandler(handler))
	fmt.Printf("listening at %s as process %d\n", url, os.Getpid())
	log.Fatal(http.Serve(listener, nil))
}
