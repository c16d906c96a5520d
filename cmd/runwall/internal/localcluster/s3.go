//go:build linux

package localcluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	bucket   = "runwall"
	region   = "us-east-1"
	identity = `{"identities": [{"name": "runwall", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]}]}`
)

// addS3 returns the environment in which a Runwall reaches SeaweedFS.
func (c *Cluster) addS3() ([]string, error) {
	id, secret := rand.Text(), rand.Text()
	secure, err := c.mutualTLS()
	if err = errors.Join(err, os.MkdirAll(c.Path("s3"), 0o700), os.WriteFile(c.Path("s3.json"), fmt.Appendf(nil, identity, id, secret), 0o600)); err != nil {
		return nil, err
	}
	p := c.add("s3", c.Weed, "server", "-dir="+c.Path("s3"), "-ip="+loopback, "-ip.bind="+loopback, "-master.telemetry=false",
		"-master.electionTimeout=1s", "-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.preStopSeconds=0",
		"-filer.localSocket="+c.Path("s3", "filer.sock"), "-s3.localSocket="+c.Path("s3", "s3.sock"),
		"-s3", "-s3.config="+c.Path("s3.json"), "-s3.cert.file="+c.Path(certificateFile), "-s3.key.file="+c.Path(keyFile), "-s3.port.iceberg=0")
	_, port, _ := net.SplitHostPort(p.Address)
	p.Args = append(p.Args, "-s3.port="+port)
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		if part != "s3" {
			p.Args = append(p.Args, "-"+part+".port="+c.ports.next())
		}
		grpc := c.ports.next()
		p.Args = append(p.Args, "-"+part+".port.grpc="+grpc)
		c.litter = append(c.litter, "/tmp/seaweedfs-"+part+"-grpc-"+grpc+".sock") // No flag moves these.
	}
	endpoint := "https://" + p.Address
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: region, UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(id, secret, ""),
		HTTPClient:  &http.Client{Transport: &http.Transport{TLSClientConfig: secure, DisableKeepAlives: true}},
	})
	p.ready = func(ctx context.Context) error {
		_, _ = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(bucket)}) // It may be there already.
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: new(bucket), Key: new("ready"), Body: strings.NewReader("yes")})
		return err
	}
	return []string{
		fmt.Sprintf("RUNWALL_BLOBS=s3://%s/blobs?region=%s&endpoint=%s", bucket, region, endpoint),
		"AWS_ACCESS_KEY_ID=" + id, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_SESSION_TOKEN=", "AWS_CA_BUNDLE=" + c.Path(authorityFile), "AWS_EC2_METADATA_DISABLED=true",
	}, nil
}
