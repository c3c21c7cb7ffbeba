on_devices("meshes") do
    square, corners = Float32[0 1 1 0; 0 0 1 1; 0 0 0 0], [1 1; 2 3; 3 4]
    mesh, down = Tuff.Mesh(square, corners), (0, 0, -2)
    origins = [0.75 0.25 2; 0.25 0.5 2; 1 3 1]
    hit = intersect(mesh, origins, down)
    @test same(hit.t, Float32[0.5, 1.5, Inf]) && same(hit.face, UInt32[1, 2, 0])
    @test same(hit.u, Float32[0.5, 0.25, 0]) && same(hit.v, Float32[0.25, 0.25, 0])
    @test same(Tuff.occluded(mesh, TuffArray(origins), down; t_max=1), [true, false, false])
    @test same(Tuff.interpolate(mesh, hit, square)[2], Float32[0.25, 0.5, 0])
    @test same(Tuff.interpolate(mesh, hit, [5, 7], [1 2; 1 2; 1 2]), Float32[5, 7, 0])
    @test same(Tuff.normal(mesh, hit.face)[3], Float32[1, 1, 0])

    height(x) = intersect(mesh, (x, 0.25, 4x), down; mask=x < 0.7).t
    @test same(height.(TuffArray(Float32[0.5, 0.75])), Float32[1, Inf])
    @test derivative(height, 0.5f0) == 2
    depth(points) = intersect(Tuff.Mesh(points, corners), [0.75, 0.25, 1], down).t
    @test gradient(depth, TuffArray(square))[3, :] == [-0.125, -0.25, -0.125, 0]

    copy = deserialize(seekstart(foldl((io, x) -> (serialize(io, x); io), [mesh]; init=IOBuffer())))
    @test Tuff.vertices(Tuff.set_vertices!(mesh, 3square)) == 3square && Tuff.vertices(copy) == square
    @test value(intersect(mesh, (2, 2, 1), down).valid) && Tuff.faces(copy) == corners
    @test repr(mesh) == "Tuff.Mesh(4 vertices, 2 faces)"
    @test fails(() -> Tuff.Mesh(square, corners .+ 1), :index, "face 2 names vertex 5")
    @test_throws DimensionMismatch intersect(mesh, (0, 0), down)
end

on_devices("visibility and shapes") do
    square, corners = Float32[0 1 1 0; 0 0 1 1; 0 0 0 0], [1 1; 2 3; 3 4]
    centres = Float32.(-3.5:11.5) ./ 8
    origin, down = (TuffArray(centres), TuffArray(reshape(centres, 1, :)), 1), (0, 0, -1)
    function area(points)
        mesh = Tuff.Mesh(points, corners)
        image = reshape(Float32.(intersect(mesh, origin, down).valid), 1, 16, 16)
        return sum(Tuff.edge_gradients(mesh, image, origin, down)) / 64
    end
    @test Array(gradient(area, TuffArray(square))) ≈ [-1 1 1 -1; -1 -1 1 1; 0 0 0 0] / 2 atol = 1e-5

    mesh = Tuff.Mesh(square, corners)
    random = (TuffArray(Float32.(0.5:4000) ./ 4000), 0.5)
    edge = Tuff.sample_silhouette(mesh, (0.5, 0.5, 1), random)
    @test sum(Array(edge.weight)) / 4000 ≈ 8atan(1 / sqrt(5)) rtol = 1e-3
    @test Array(edge.hit.t) ≈ fill(sqrt(1.25), 4000) rtol = 1e-5
    height(points) = sum(Tuff.sample_silhouette(Tuff.Mesh(points, corners), (0.5, 0.5, 1), random).point[3])
    @test sum(Array(gradient(height, TuffArray(square))); dims=2) ≈ [0, 0, 4000] rtol = 1e-4

    @test same(Tuff.vertex_normals(mesh), Float32[0 0 0 0; 0 0 0 0; 1 1 1 1])
    @test same(Tuff.laplacian(mesh, Float32[1, 0, 0, 0]), Float32[3, -1, -1, -1])
    @test Array(Tuff.smooth(mesh, [7.0, -2, -2, -2], 2)) ≈ [1, 0, 0, 0]
    @test Array(gradient(points -> sum(Tuff.smooth(mesh, points, 2)), TuffArray(square))) ≈ ones(3, 4) rtol = 1e-4
end
