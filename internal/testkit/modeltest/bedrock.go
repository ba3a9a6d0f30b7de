package modeltest

import (
	"encoding/binary"
	"hash/crc32"
	"net/http"
)

const bedrockStreamType = "application/vnd.amazon.eventstream"

// bedrockChunk frames one of Anthropic's events, which travels in base64.
func bedrockChunk(data object) []byte {
	return awsEvent(object{"bytes": encode(data)}, ":message-type", "event", ":event-type", "chunk")
}

func bedrockException(e *apiError) []byte {
	return awsEvent(object{"message": e.message}, ":message-type", "exception", ":exception-type", "serviceUnavailableException")
}

// awsEvent builds a message of the AWS event stream: two lengths and their
// checksum, the headers, the payload, and a checksum of it all.
func awsEvent(body object, namesAndValues ...string) []byte {
	const (
		stringHeader = 7  // the type of a header whose value is a string
		framing      = 16 // the bytes of the two lengths and the two checksums
	)
	namesAndValues = append(namesAndValues, ":content-type", "application/json")
	var headers []byte
	for i := 0; i < len(namesAndValues); i += 2 {
		name := namesAndValues[i]
		value := namesAndValues[i+1]
		headers = append(headers, byte(len(name)))
		headers = append(headers, name...)
		headers = append(headers, stringHeader)
		headers = binary.BigEndian.AppendUint16(headers, uint16(len(value)))
		headers = append(headers, value...)
	}
	payload := encode(body)
	message := binary.BigEndian.AppendUint32(nil, uint32(framing+len(headers)+len(payload)))
	message = binary.BigEndian.AppendUint32(message, uint32(len(headers)))
	message = binary.BigEndian.AppendUint32(message, crc32.ChecksumIEEE(message))
	message = append(message, headers...)
	message = append(message, payload...)
	return binary.BigEndian.AppendUint32(message, crc32.ChecksumIEEE(message))
}

// writeBedrockError sends Anthropic's error as AWS does: the type in a header and only a message in the body.
func writeBedrockError(w http.ResponseWriter, e *apiError) {
	status := e.status
	exception := "ValidationException"
	message := e.message
	switch e.status {
	case http.StatusUnauthorized:
		status = http.StatusForbidden
		exception = "UnrecognizedClientException"
		message = "The security token included in the request is invalid."
	case http.StatusForbidden:
		exception = "AccessDeniedException"
	case http.StatusNotFound:
		exception = "ResourceNotFoundException"
	case http.StatusTooManyRequests:
		exception = "ThrottlingException"
	case http.StatusInternalServerError:
		exception = "InternalServerException"
	case 529:
		status = http.StatusServiceUnavailable
		exception = "ServiceUnavailableException"
	}
	w.Header().Set("X-Amzn-Errortype", exception)
	writeJSON(w, status, object{"message": message})
}
