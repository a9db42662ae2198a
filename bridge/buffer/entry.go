package buffer

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
)

// An entry of version 1 is the key's label, then under AES-GCM:
//
//	8 bytes   time of receipt, in Unix nanoseconds, big-endian
//	text      traceparent
//	text      what is kept of the headers and of a batch
//	the rest  the body, as a Zstandard frame
//
// where a text is its length as a uvarint, then its bytes.

// Neither constructor can fail, as their options are fixed. GCM makes a checksum needless.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(128<<10), zstd.WithAllLitEntropyCompression(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(128<<20))
		return decoder
	})
)

func seal(keys keyring, place string, payload bridge.Payload) []byte {
	plain := buffers.Get(len(payload.Body))
	defer plain.Release()
	plain.B = binary.BigEndian.AppendUint64(plain.B, uint64(payload.Received.UnixNano()))
	for _, text := range [...]string{payload.TraceParent, string(payload.Kept)} {
		plain.B = append(binary.AppendUvarint(plain.B, uint64(len(text))), text...)
	}
	plain.B = compressor().EncodeAll(payload.Body, plain.B)
	return keys.seal(plain.B, place)
}

// unseal returns all of a payload but its endpoint.
func unseal(keys keyring, place string, sealed []byte) (payload bridge.Payload, err error) {
	plain, err := keys.open(sealed, place)
	if err != nil {
		return payload, err
	}
	if len(plain) < 8 {
		return payload, ErrDamaged
	}
	payload.Received, plain = time.Unix(0, int64(binary.BigEndian.Uint64(plain))), plain[8:]
	for _, text := range [...]*string{&payload.TraceParent, (*string)(&payload.Kept)} {
		length, n := binary.Uvarint(plain)
		if n <= 0 || length > uint64(len(plain)-n) {
			return payload, ErrDamaged
		}
		*text, plain = string(plain[n:][:length]), plain[n:][length:]
	}
	if payload.Body, err = decompressor().DecodeAll(plain, nil); err != nil {
		return payload, ErrDamaged
	}
	return payload, nil
}
