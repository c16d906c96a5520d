// Command go runs its arguments in a sandbox, prints the output as it comes, and exits as the run did.
package main

import (
	"context"
	"log"
	"os"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

func main() {
	ctx := context.Background()
	c, err := client.New(os.Getenv("RUNWALL_URL"), os.Getenv("RUNWALL_TOKEN"))
	if err != nil {
		log.Fatal(err)
	}
	run, err := c.Dispatch(ctx, schemas.RunSpec{Command: os.Args[1:]})
	if err != nil {
		log.Fatal(err)
	}
	// Follow gives each event once and in order, and reconnects by itself.
	err = c.Follow(ctx, run.ID, 0, func(e *schemas.Event) (err error) {
		switch e.Type {
		case schemas.EventOutput:
			_, err = os.Stdout.Write(e.Bytes())
		case schemas.EventEnd:
			os.Exit(e.Ending().ExitStatus())
		}
		return err
	})
	log.Fatal(err)
}
