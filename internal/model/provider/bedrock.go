package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/anthropic"
	"github.com/tenon/tenon/internal/model/wire"
)

const defaultAWSRegion = "us-east-1"

// connectBedrock uses the first credentials that the operator has: a bearer token, keys in the environment, or AWS's usual chain.
func (s *Set) connectBedrock(e *wire.Endpoint) (model.Model, error) {
	region := cmp.Or(s.getenv("AWS_REGION"), s.getenv("AWS_DEFAULT_REGION"))
	id := s.getenv("AWS_ACCESS_KEY_ID")
	secret := s.getenv("AWS_SECRET_ACCESS_KEY")
	var credentials aws.CredentialsProvider
	switch {
	case e.Key != "": // a bearer token needs no signature
	case id != "" && secret != "":
		e.KeySource = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
		credentials = awscredentials.NewStaticCredentialsProvider(id, secret, s.getenv("AWS_SESSION_TOKEN"))
	default:
		e.KeySource = "AWS_PROFILE"
		profile, err := s.loadAWSProfile(region)
		if err != nil {
			return nil, noAWSCredentials(err)
		}
		credentials = profile.Credentials
		region = profile.Region
	}
	region = cmp.Or(region, defaultAWSRegion)
	if e.BaseURL == "" {
		e.BaseURL = "https://bedrock-runtime." + region + ".amazonaws.com"
		e.URLSource = "AWS_REGION"
	}
	authorize := withBearerToken(e.Key)
	if credentials != nil {
		authorize = withAWSSignature(credentials, region)
	}
	e.HTTP = s.authorizedClient(authorize)
	return anthropic.NewBedrock(e), nil
}

// withBearerToken authorizes a request with a fixed token. As a signature does, it replaces the operator's own Authorization header.
func withBearerToken(token string) func(*http.Request) error {
	return func(r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+token)
		return nil
	}
}

// withAWSSignature authorizes a request to Bedrock with AWS's Signature Version 4.
func withAWSSignature(credentials aws.CredentialsProvider, region string) func(*http.Request) error {
	return func(r *http.Request) error {
		keys, err := credentials.Retrieve(r.Context())
		if err != nil {
			return noAWSCredentials(err)
		}
		body, err := r.GetBody()
		if err != nil {
			return err
		}
		defer body.Close()
		digest := sha256.New()
		if _, err := io.Copy(digest, body); err != nil {
			return err
		}
		// Each request gets a new signer, because a signer caches by key id and would miss a change of the secret.
		return v4.NewSigner().SignHTTP(r.Context(), keys, r, hex.EncodeToString(digest.Sum(nil)), "bedrock", region, time.Now())
	}
}

// loadAWSProfile follows the AWS SDK's usual chain: profiles, single sign-on, web identity and the machine's role.
func (s *Set) loadAWSProfile(region string) (aws.Config, error) {
	roots, err := wire.Roots(s.getenv("SSL_CERT_FILE"))
	if err != nil {
		return aws.Config{}, err
	}
	// The SDK can add AWS_CA_BUNDLE only to a client of its own type.
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.Proxy = s.transport.Proxy
		t.TLSClientConfig = &tls.Config{RootCAs: roots}
	})
	options := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithRegion(region), awsconfig.WithHTTPClient(client), awsconfig.WithSharedConfigProfile(s.getenv("AWS_PROFILE")),
	}
	if file := s.getenv("AWS_CONFIG_FILE"); file != "" {
		options = append(options, awsconfig.WithSharedConfigFiles([]string{file}))
	}
	if file := s.getenv("AWS_SHARED_CREDENTIALS_FILE"); file != "" {
		options = append(options, awsconfig.WithSharedCredentialsFiles([]string{file}))
	}
	return awsconfig.LoadDefaultConfig(context.Background(), options...)
}

func noAWSCredentials(err error) error {
	return failure(event.FaultAccess,
		"bedrock has no AWS credentials: %v. Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", err)
}
