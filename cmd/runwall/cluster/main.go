//go:build linux

// Cluster is `./task cluster`: an installation of many machines, as processes on this one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/runwall/runwall/cmd/runwall/internal/datadir"
	"github.com/runwall/runwall/cmd/runwall/internal/localcluster"
	"github.com/runwall/runwall/stream/client"
)

func main() {
	var config localcluster.Config
	flag.StringVar(&config.Dir, "data", ".data/cluster", "the `DIR` of all members' data and logs")
	flag.StringVar(&config.Listen, "listen", datadir.DefaultAddress, "the `ADDRESS` of the balancer in front of the walls")
	flag.StringVar(&config.Runwall, "runwall", "bin/runwall", "the `PATH` of runwall")
	flag.StringVar(&config.NATS, "nats", "nats-server", "the `PATH` of nats-server")
	flag.StringVar(&config.Weed, "weed", "weed", "the `PATH` of SeaweedFS")
	flag.Parse()
	config.Flags = flag.Args()
	if err := run(config); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run(config localcluster.Config) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := localcluster.Start(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	for _, member := range cluster.Members {
		if p, ok := member.(*localcluster.Process); ok {
			fmt.Printf("%-11s pid %-8d %-16s %s\n", p.Name(), p.PID(), p.Address, p.Log)
		} else {
			fmt.Println(member.Name())
		}
	}
	operator, err := client.New(cluster.URL, cluster.Token)
	if err != nil {
		return err
	}
	link, err := operator.SignInLink(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\nSign in: %s\nexport RUNWALL_URL=%s RUNWALL_TOKEN=$(cat %s)\n", link.URL, cluster.URL, cluster.Path("wall-1", "owner.token"))
	<-ctx.Done()
	return nil
}
