#include "core/media/mp4_writer.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/media/clip_reader.h"

namespace calotype {
namespace {

constexpr const char* kX264Quality = "14";
constexpr int kMpeg4Quantiser = 2;
constexpr int kLargestTimeScale = 65535;  // MPEG-4's
// Room for the index is left ahead of the frames, so that a player can start before it has them all.
constexpr int64_t kIndexHeaderBytes = 2048;
constexpr int64_t kIndexBytesPerFrame = 48;

void expect_written(int status) {
  if (status >= 0) return;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
  av_strerror(status, reason.data(), reason.size());
  throw std::runtime_error(cat("FFmpeg cannot write the clip: ", reason.data()));
}

const AVCodec& first_encoder(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str())) return *codec;
  }
  throw std::runtime_error(cat("This FFmpeg has none of the encoders ", join(names, ", "), ". Write a GIF."));
}

class Mp4Writer {
 public:
  Mp4Writer() = default;
  Mp4Writer(const Mp4Writer&) = delete;
  Mp4Writer& operator=(const Mp4Writer&) = delete;
  ~Mp4Writer() {
    sws_freeContext(scaler_);
    av_frame_free(&rgb_);
    av_frame_free(&yuv_);
    av_packet_free(&packet_);
    avcodec_free_context(&encoder_);
    if (container_ != nullptr && container_->pb != nullptr) {
      uint8_t* bytes = nullptr;
      avio_close_dyn_buf(container_->pb, &bytes);
      av_free(bytes);
    }
    avformat_free_context(container_);
  }

  std::string write(const std::vector<Image>& frames, double rate, const AVCodec& codec) {
    const Size picture = size_of(frames.front());
    const Size even = {picture.width + picture.width % 2, picture.height + picture.height % 2};
    open_encoder(codec, even, rate);
    open_container(std::ssize(frames));
    open_scaler(even);
    for (int64_t at = 0; at < std::ssize(frames); ++at) {
      convert(with_channels(frames[at], 3));
      yuv_->pts = at;
      yuv_->quality = encoder_->global_quality;
      encode(yuv_);
    }
    encode(nullptr);
    expect_written(av_write_trailer(container_));
    uint8_t* bytes = nullptr;
    const int size = avio_get_dyn_buf(container_->pb, &bytes);
    return {bytes, bytes + size};
  }

 private:
  void open_encoder(const AVCodec& codec, Size size, double rate) {
    encoder_ = avcodec_alloc_context3(&codec);
    encoder_->width = size.width;
    encoder_->height = size.height;
    encoder_->framerate = av_d2q(rate, kLargestTimeScale);
    encoder_->time_base = av_inv_q(encoder_->framerate);
    encoder_->pix_fmt = AV_PIX_FMT_YUV420P;
    encoder_->colorspace = AVCOL_SPC_BT709;
    encoder_->color_primaries = AVCOL_PRI_BT709;
    encoder_->color_trc = AVCOL_TRC_IEC61966_2_1;  // sRGB
    encoder_->color_range = AVCOL_RANGE_MPEG;
    encoder_->thread_count = 1;
    encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    if (av_opt_set(encoder_, "crf", kX264Quality, AV_OPT_SEARCH_CHILDREN) < 0) {
      // MPEG-4 goes by the quantiser, and OpenH264 by the rate: a bit for each pixel.
      encoder_->flags |= AV_CODEC_FLAG_QSCALE;
      encoder_->global_quality = kMpeg4Quantiser * FF_QP2LAMBDA;
      encoder_->bit_rate =
          std::max(encoder_->bit_rate, static_cast<int64_t>(rate * static_cast<double>(size.area())));
    }
    expect_written(avcodec_open2(encoder_, &codec, nullptr));
  }

  void open_container(int64_t frames) {
    expect_written(avformat_alloc_output_context2(&container_, nullptr, "mp4", nullptr));
    expect_written(avio_open_dyn_buf(&container_->pb));
    expect_written(av_opt_set_int(container_, "moov_size", kIndexHeaderBytes + kIndexBytesPerFrame * frames,
                                  AV_OPT_SEARCH_CHILDREN));
    stream_ = avformat_new_stream(container_, nullptr);
    stream_->time_base = encoder_->time_base;
    stream_->avg_frame_rate = encoder_->framerate;
    expect_written(avcodec_parameters_from_context(stream_->codecpar, encoder_));
    expect_written(avformat_write_header(container_, nullptr));
  }

  void open_scaler(Size size) {
    for (const auto& [frame, format] : {std::pair{rgb_, AV_PIX_FMT_RGB24}, {yuv_, AV_PIX_FMT_YUV420P}}) {
      frame->format = format;
      frame->width = size.width;
      frame->height = size.height;
      expect_written(av_frame_get_buffer(frame, 0));
    }
    scaler_ = sws_getContext(
        size.width, size.height, AV_PIX_FMT_RGB24, size.width, size.height, AV_PIX_FMT_YUV420P,
        SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INP | SWS_BITEXACT, nullptr, nullptr, nullptr);
    expect_written(scaler_ != nullptr ? 0 : AVERROR(EINVAL));
    const int* matrix = sws_getCoefficients(SWS_CS_ITU709);
    constexpr int kUnchanged = 1 << 16;
    sws_setColorspaceDetails(scaler_, matrix, 1, matrix, 0, 0, kUnchanged, kUnchanged);
  }

  void convert(const Image& image) {
    const size_t row_bytes = image.offset(0, 1);
    for (int y = 0; y < rgb_->height; ++y) {
      const uint8_t* row = &image.pixels[image.offset(0, std::min(y, image.height - 1))];
      uint8_t* end = std::copy_n(row, row_bytes, rgb_->data[0] + int64_t{y} * rgb_->linesize[0]);
      if (rgb_->width > image.width) std::copy_n(end - 3, 3, end);
    }
    expect_written(av_frame_make_writable(yuv_));
    sws_scale(scaler_, rgb_->data, rgb_->linesize, 0, rgb_->height, yuv_->data, yuv_->linesize);
  }

  /// Null drains the encoder.
  void encode(const AVFrame* frame) {
    expect_written(avcodec_send_frame(encoder_, frame));
    int status = 0;
    while ((status = avcodec_receive_packet(encoder_, packet_)) >= 0) {
      packet_->duration = 1;
      av_packet_rescale_ts(packet_, encoder_->time_base, stream_->time_base);
      expect_written(av_interleaved_write_frame(container_, packet_));
    }
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) expect_written(status);
  }

  AVCodecContext* encoder_ = nullptr;
  AVFormatContext* container_ = nullptr;
  AVStream* stream_ = nullptr;
  SwsContext* scaler_ = nullptr;
  AVFrame* rgb_ = av_frame_alloc();
  AVFrame* yuv_ = av_frame_alloc();
  AVPacket* packet_ = av_packet_alloc();
};

}  // namespace

std::string encode_mp4(const std::vector<Image>& frames, double rate,
                       const std::vector<std::string>& encoders) {
  silence_ffmpeg();
  return Mp4Writer().write(frames, rate, first_encoder(encoders));
}

}  // namespace calotype
