package blob

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	cloud "gocloud.dev/aws"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

// A request is repeated for about three minutes, so that a restart of the store fails no run.
const (
	s3Attempts = 90
	s3Backoff  = 2 * time.Second
)

// openS3 takes its credentials from where Amazon's tools do.
func openS3(ctx context.Context, where string) (*Bucket, error) {
	address, err := url.Parse(where)
	if err != nil || address.Scheme != "s3" || address.Host == "" || address.User != nil {
		return nil, errors.New("its URL must look like s3://bucket/prefix?region=eu-west-1&endpoint=https://s3.example.com")
	}
	config, err := cloud.V2ConfigFromURLParams(ctx, address.Query())
	if err != nil {
		return nil, err
	}
	config.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.MaxBackoff, o.RateLimiter = s3Attempts, s3Backoff, ratelimit.None
			o.Backoff = retry.NewExponentialJitterBackoff(s3Backoff)
		})
	}
	client := s3.NewFromConfig(config, func(o *s3.Options) {
		o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = address.Query().Has("endpoint"), true
	})
	bucket, err := s3blob.OpenBucket(ctx, client, address.Host, &s3blob.Options{RequestChecksumCalculation: config.RequestChecksumCalculation})
	if prefix := address.JoinPath("/").Path; err == nil && len(prefix) > 1 {
		bucket = blob.PrefixedBucket(bucket, prefix[1:])
	}
	return bucket, err
}
