package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/anthropic"
	"github.com/tenon/tenon/internal/model/wire"
)

const defaultAWSRegion = "us-east-1"

func (s *Set) connectBedrock(e *wire.Endpoint) (model.Model, error) {
	config := aws.Config{Region: cmp.Or(s.getenv("AWS_REGION"), s.getenv("AWS_DEFAULT_REGION"))}
	id := s.getenv("AWS_ACCESS_KEY_ID")
	secret := s.getenv("AWS_SECRET_ACCESS_KEY")
	switch {
	case e.Key != "":
		config.BearerAuthTokenProvider = bedrock.NewStaticBearerTokenProvider(e.Key)
	case id != "" && secret != "":
		e.KeySource = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
		config.Credentials = awscredentials.NewStaticCredentialsProvider(id, secret, s.getenv("AWS_SESSION_TOKEN"))
	default:
		e.KeySource = "AWS_PROFILE"
		var err error
		if config, err = s.loadAWSProfile(config.Region); err != nil {
			return nil, noAWSCredentials(err)
		}
	}
	config.Region = cmp.Or(config.Region, defaultAWSRegion)
	if e.BaseURL == "" {
		e.BaseURL = "https://bedrock-runtime." + config.Region + ".amazonaws.com"
		e.URLSource = "AWS_REGION"
	}
	return anthropic.NewPlatform(e, bedrock.WithConfig(config)), nil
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
	config, err := awsconfig.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return aws.Config{}, err
	}
	chain := config.Credentials
	config.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		found, err := chain.Retrieve(ctx)
		if err != nil {
			return found, noAWSCredentials(err)
		}
		return found, nil
	})
	return config, nil
}

func noAWSCredentials(err error) error {
	return failure(event.FaultAccess,
		"bedrock has no AWS credentials: %v. Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", err)
}
