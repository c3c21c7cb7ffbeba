#include "hand_written.hpp"

std::uint32_t HandWritten::dispatch(VkCommandBuffer commands, const Code& code, Tuning tuning,
                                    std::array<Range, 3> bindings, std::uint32_t count,
                                    std::uint32_t per_step, std::uint32_t cells) {
  const struct {
    std::uint32_t count, run, cells;
    float factor;
  } arguments{count, tuning.run, cells, axpy_factor};
  const VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const VkShaderStageFlagBits compute = VK_SHADER_STAGE_COMPUTE_BIT;
  const auto slot = [&](std::uint32_t at) {
    return VkDescriptorSetLayoutBinding{at, storage, 1, compute, nullptr};
  };
  const auto [layout, set] =
      device_.bindings({slot(0), slot(1), slot(2)}, {compute, 0, sizeof arguments});
  auto write = VK_BLANK(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET);
  write.dstSet = set;
  write.descriptorCount = 3;
  write.descriptorType = storage;
  write.pBufferInfo = bindings.data();
  vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);

  // All the layouts are alike, so a pipeline serves with any.
  VkPipeline& pipeline = pipelines_[{&code, tuning.width}];
  if (!pipeline) {
    const VkSpecializationMapEntry width{0, 0, sizeof tuning.width};
    const VkSpecializationInfo constants{1, &width, sizeof tuning.width, &tuning.width};
    auto info = VK_BLANK(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO);
    info.stage = device_.stage(compute, code);
    info.stage.pSpecializationInfo = &constants;
    info.layout = layout;
    plain::check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    device_.keep(pipeline, vkDestroyPipeline);
  }

  const auto parts = [](std::uint32_t all, std::uint32_t each) { return (all + each - 1) / each; };
  const std::uint32_t groups = parts(count, per_step * tuning.width * tuning.run);
  const std::uint32_t rows = parts(groups, 65'535), columns = parts(groups, rows);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
  vkCmdPushConstants(commands, layout, compute, 0, sizeof arguments, &arguments);
  vkCmdDispatch(commands, columns, rows, 1);
  return columns * rows;
}

VkCommandBuffer HandWritten::prepare(const std::function<void(VkCommandBuffer)>& body) {
  const VkCommandBuffer commands = device_.command_buffer();
  device_.record(commands, [&] {
    for (int run = 0; run < repeats; ++run) {
      body(commands);
      full_barrier(commands);
    }
  });
  return commands;
}

void HandWritten::run_and_wait(VkCommandBuffer commands) {
  device_.submit(commands, {}, {done_, ++runs_});
  // On a GPU Tuff does not sleep either.
  for (std::uint64_t reached = 0; repeats > 1 && reached < runs_;) {
    plain::check(vkGetSemaphoreCounterValue(device_, done_, &reached));
  }
  device_.wait_on_host({done_, runs_});
}

void full_barrier(VkCommandBuffer commands) {
  const VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  plain::barrier(commands, stages, stages);
}
