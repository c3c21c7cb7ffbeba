# What the tests need beyond cargo and a C++ compiler. Each is taken from its variable, or from
# the system, or else installed under build/tools. Nothing here needs root.

TOOLS := $(BUILD)/tools
.PHONY: setup

offered = $(or $(shell command -v $(1)),$(2)/bin/$(1))

# A conda prefix with lavapipe, the loader, the validation layer and spirv-tools.
VULKAN_TOOLS ?= $(TOOLS)/vulkan
PYTHON ?= $(TOOLS)/venv/bin/python
# A Python with PyTorch, JAX and pytest.
FRAMEWORKS ?= $(TOOLS)/frameworks/bin/python
JULIA ?= $(call offered,julia,$(TOOLS)/julia)
CMAKE ?= $(call offered,cmake,$(TOOLS)/cmake)
VALGRIND ?= $(call offered,valgrind,$(TOOLS)/valgrind)
MPICXX ?= $(call offered,mpicxx,$(TOOLS)/mpi)
MPIRUN ?= $(dir $(MPICXX))mpirun
# Vulkan's headers come with it.
GLSLANG ?= $(TOOLS)/glslang/bin/glslang
VULKAN_HEADERS ?= -isystem $(dir $(GLSLANG))../include
TINYOBJLOADER ?= $(firstword $(wildcard /usr/include/tiny_obj_loader.h) \
	$(TOOLS)/tinyobj/usr/include/tiny_obj_loader.h)
ABIGAIL ?= $(TOOLS)/abigail
ABIDIFF := $(ABIGAIL)/usr/bin/abidiff
SPIRV_VAL ?= $(VULKAN_TOOLS)/bin/spirv-val

DEBIAN_DRIVER ?= $(firstword $(wildcard /usr/share/vulkan/icd.d/lvp_icd*.json) $(TOOLS)/debian/lvp.json)
CONDA_DRIVER := $(VULKAN_TOOLS)/share/vulkan/icd.d/lvp_icd.$(shell uname -m).json
VALIDATION_LAYER := $(TOOLS)/layers/validation.json

# conda-forge's MPI would otherwise call conda-forge's compiler.
export OMPI_CXX ?= $(CXX)

# Prefixes for a command. Each driver comes with the loader that is packaged beside it.
with-driver = VK_ICD_FILENAMES=$(1) VK_DRIVER_FILES=$(1) \
	LD_LIBRARY_PATH=$(2)$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}
WITH_DEBIAN_DRIVER = $(call with-driver,$(DEBIAN_DRIVER),$(TOOLS)/debian/libraries)
WITH_CONDA_DRIVER = $(call with-driver,$(CONDA_DRIVER),$(TOOLS)/loader)
# With TUFF_VULKAN_VALIDATE no context opens unless the layer is loaded, so no suite passes unchecked.
WITH_VALIDATION = TUFF_VULKAN_VALIDATE=1 VK_LAYER_PATH=$(dir $(VALIDATION_LAYER)) \
	VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_KHRONOS_VALIDATION_VALIDATE_SYNC=true \
	VK_KHRONOS_VALIDATION_REPORT_FLAGS=error,warn,perf
# The layer cannot see through addresses, but with this it follows kernels' accesses too.
WITH_BOUND_BUFFERS = TUFF_VULKAN_ALWAYS_BIND=1 VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC=true
# The caller's choice of driver stands, so that the benchmarks and the suites can run on a GPU.
WITH_FAST_DRIVER = $(if $(VK_ICD_FILENAMES)$(VK_DRIVER_FILES),,$(WITH_CONDA_DRIVER))
WITH_ANY_DRIVER = $(if $(VK_ICD_FILENAMES)$(VK_DRIVER_FILES),,$(if $(wildcard $(DEBIAN_DRIVER)), \
	$(WITH_DEBIAN_DRIVER),$(if $(wildcard $(CONDA_DRIVER)),$(WITH_CONDA_DRIVER),TUFF_TEST_DEVICES=cpu)))

# Takes a folder's name and packages.
conda = micromamba create --quiet --yes --no-rc --root-prefix $(TOOLS)/mamba --prefix $(TOOLS)/$(1) \
	--channel conda-forge $(2)

$(TOOLS)/vulkan/bin/spirv-val:
	$(call conda,vulkan,mesa-lavapipe libvulkan-loader vulkan-validation-layers spirv-tools)

$(TOOLS)/glslang/bin/glslang:
	$(call conda,glslang,glslang libvulkan-headers)

$(TOOLS)/julia/bin/julia:
	$(call conda,julia,julia)

# PyPI's PyTorch would bring gigabytes of CUDA, and conda-forge's default one MKL.
$(TOOLS)/frameworks/bin/python:
	$(call conda,frameworks,python=3.12 'pytorch=2.10.0=cpu_generic*' jax=0.10.2 'jaxlib=*=cpu*' pytest)

$(TOOLS)/cmake/bin/cmake:
	$(call conda,cmake,cmake)

$(TOOLS)/valgrind/bin/valgrind:
	$(call conda,valgrind,valgrind)

# The newest Rust for which conda-forge has all three standard libraries.
$(TOOLS)/cross/bin/cargo:
	$(call conda,cross,rust=1.94 rust-std-aarch64-unknown-linux-gnu rust-std-aarch64-apple-darwin \
		rust-std-x86_64-pc-windows-msvc gcc_impl_linux-aarch64 qemu-execve-aarch64 gxx_impl_win-64)

# An old glibc to link the wheel's library against, and the program that auditwheel calls.
$(TOOLS)/manylinux/bin/patchelf:
	$(call conda,manylinux,sysroot_linux-64=2.17 patchelf)

$(TOOLS)/mpi/bin/mpicxx:
	$(call conda,mpi,openmpi)

$(TOOLS)/mpi/bin/mpirun: | $(TOOLS)/mpi/bin/mpicxx ;

$(CONDA_DRIVER): | $(VULKAN_TOOLS)/bin/spirv-val ;

# A folder of its own, since the prefix's other libraries must not hide the system's.
$(TOOLS)/loader/libvulkan.so.1: | $(CONDA_DRIVER)
	@mkdir -p $(@D)
	ln -sf $(VULKAN_TOOLS)/lib/$(@F) $@

$(VALIDATION_LAYER): | $(CONDA_DRIVER)
	@mkdir -p $(@D)
	sed 's|"libVkLayer|"$(VULKAN_TOOLS)/lib/libVkLayer|' \
		$(VULKAN_TOOLS)/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json > $@

$(TOOLS)/abigail/usr/bin/abidiff:
	tools/unpack-debian $(TOOLS)/abigail abigail-tools

$(TOOLS)/debian/lvp.json:
	tools/unpack-debian $(@D) mesa-vulkan-drivers
	sed 's|"[^"]*libvulkan_lvp|"$(@D)/libraries/libvulkan_lvp|' $(@D)/usr/share/vulkan/icd.d/lvp_icd*.json > $@

$(TOOLS)/tinyobj/usr/include/tiny_obj_loader.h:
	tools/unpack-debian $(TOOLS)/tinyobj libtinyobjloader-dev

# A virtual environment keeps a copy of its requirements, since its python is a link, whose date
# says nothing.
$(TOOLS)/%/bin/python: $(TOOLS)/%/requirements.txt ;

define venv
python3 -m venv --clear $(@D)
$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement $< \
	|| { rm -r $(@D); exit 1; }
cp $< $@
endef

$(TOOLS)/venv/requirements.txt: requirements-dev.txt
	$(venv)

VULKAN_FILES := $(DEBIAN_DRIVER) $(TOOLS)/loader/libvulkan.so.1 $(VALIDATION_LAYER)

setup:
	-@$(MAKE) --keep-going --silent $(VULKAN_FILES) $(GLSLANG) $(PYTHON) $(JULIA) $(CMAKE) $(VALGRIND) $(MPICXX) \
		$(TINYOBJLOADER) $(ABIDIFF) $(FRAMEWORKS) $(TOOLS)/manylinux/bin/patchelf $(INTEL_SHIM)
